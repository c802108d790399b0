"""Writes patches to the configuration that end findings, and keeps those that an audit confirms."""
