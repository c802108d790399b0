"""Checks of ACM alone."""
