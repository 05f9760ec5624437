"""Which formats an object may be in, and whether any call is left unclaimed."""
