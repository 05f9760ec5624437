"""cmd.exe: `parser` makes a tree, which `evaluator` follows."""
