"""Finds out why a trace fails."""
