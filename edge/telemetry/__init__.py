"""Events to a file, a broker and the terminal."""
