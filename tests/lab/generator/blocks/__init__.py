"""The kinds of resource block that a stack is made of, and how each is written."""
