"""Drafts a policy from good traces, and measures how much of a policy they cover."""
