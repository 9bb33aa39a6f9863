"""Scored and timed runs, too long or too dependent on the machine for the tests."""
