"""Runs fixtures against a stack, and writes a recording."""
