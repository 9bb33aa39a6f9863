"""Frames to tracked items."""
