"""ACM: certificates and their validation."""
