"""Compares two policies, or two sets of tool definitions."""
