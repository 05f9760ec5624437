"""Recorded HTTP traffic: bodies become JSON, and exchanges become conversations."""
