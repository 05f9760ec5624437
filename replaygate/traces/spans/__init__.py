"""Joins spans into conversations. Nothing here names a dialect."""
