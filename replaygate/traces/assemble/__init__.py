"""Joins messages, requests and replies into conversations. Nothing here names a dialect."""
