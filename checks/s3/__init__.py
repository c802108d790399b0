"""Checks of S3 replication alone."""
