"""Checks of what differs between state and AWS now."""
