"""Reads and evaluates Terraform configuration. It knows no resource type."""
