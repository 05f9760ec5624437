"""Spreads a run over worker processes, shards or a cluster."""
