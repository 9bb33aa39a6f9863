"""Scored items to routes and gate pulses."""
