"""A whole line with no hardware."""
