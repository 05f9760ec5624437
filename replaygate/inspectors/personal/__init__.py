"""Finds card numbers, IBANs, phone numbers and email addresses, and hides them in reports."""
