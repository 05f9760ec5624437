"""An agent's exchanges with its model: how a recording stores them, and how they answer a rerun."""
