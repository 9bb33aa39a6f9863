"""edge-run: the shell around the core."""
