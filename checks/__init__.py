"""The built-in checks, installed as `auditor.checks`. They import each other by relative names."""
