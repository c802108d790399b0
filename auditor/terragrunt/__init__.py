"""Reads a Terragrunt unit with the HCL evaluator. It runs nothing, downloads nothing and writes nothing."""
