"""Compiles and evaluates CEL, and works out what an expression reads."""
