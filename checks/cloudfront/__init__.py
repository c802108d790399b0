"""Checks of CloudFront alone."""
