"""Observations in, steps out. It has no threads, clock or I/O, so a recording replays exactly."""
