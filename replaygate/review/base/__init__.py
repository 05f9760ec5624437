"""The base classes of the reviews in `sections/`."""
