"""Works out the changes of an apply, from a plan, the configuration or a what-if."""
