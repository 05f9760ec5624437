"""Reads and compares the JSON Schemas of tool arguments."""
