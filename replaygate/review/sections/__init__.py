"""A file for each policy section: what loosens it, which entries are dead, and what reaches them."""
