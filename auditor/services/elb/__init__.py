"""Load balancers, which are read only as what records point at."""
