"""Checks for changes that never settle."""
