"""What the command line, the Action and the pytest plugin write: reports, and lines for stderr."""
