"""The pipeline that every command and the library go through. `scan` shows it whole."""
