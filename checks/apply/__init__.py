"""Checks that put the simulator's forecasts into words."""
