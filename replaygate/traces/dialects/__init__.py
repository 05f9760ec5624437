"""A file for each trace format. `replaygate.traces.registry` lists them."""
