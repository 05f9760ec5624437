"""The project's own rows, read and written."""
