"""What records lead to beyond the audited types, and what else decides whether a name is answered."""
