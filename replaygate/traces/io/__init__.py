"""Files, archives and lines: bytes become JSON records."""
