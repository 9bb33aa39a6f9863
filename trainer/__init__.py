"""Photos to a run folder. Torch is imported only where it is needed."""
