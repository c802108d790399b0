"""Who claims and who needs each object, and what is fetched to know it."""
