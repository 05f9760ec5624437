"""What each policy section means to a reviewer: what loosens it, what is dead, and what reaches it.

Only the review commands import this package, so `check` never pays for it.
"""
