"""Makes fixtures and recordings: mine, probe and replay. Nothing here judges a run."""
