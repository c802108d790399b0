"""What depends on what: whether a name is served, by what chain, and what a change to it breaks."""
