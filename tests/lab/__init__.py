"""Recordings of real Terraform against a stand-in for AWS, and the tools that make and score them."""
