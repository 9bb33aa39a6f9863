"""Everything that runs on the line. Never imports torch."""
