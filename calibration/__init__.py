"""Settings that are measured, not guessed."""
