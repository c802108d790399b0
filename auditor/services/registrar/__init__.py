"""Domains that are registered with Route 53."""
