"""Crops to scores and features."""
