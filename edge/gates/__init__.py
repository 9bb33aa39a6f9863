"""Pulses to hardware."""
