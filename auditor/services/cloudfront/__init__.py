"""CloudFront: distributions, and the policies, keys, functions and origins that they use."""
