"""Catches what an unchanged agent sends to its model. Start at `record.record` or `snapshot.take`."""
