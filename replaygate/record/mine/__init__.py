"""Turns logs into fixtures."""
