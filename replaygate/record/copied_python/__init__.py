"""Put on the PYTHONPATH of an agent that runs in a copy of its project."""
