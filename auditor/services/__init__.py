"""One package per AWS service: its canonical types, how to fetch them, and its provider quirks."""
