"""Checks of Route 53 alone."""
