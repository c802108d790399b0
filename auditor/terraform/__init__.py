"""Readers for Terraform's files. Nothing here knows a resource type."""
