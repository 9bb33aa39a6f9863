"""A run folder to a file that the line can load."""
