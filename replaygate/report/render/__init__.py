"""What the output formats share: wording, escaping and layout."""
