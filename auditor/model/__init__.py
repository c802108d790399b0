"""The core types. Nothing here does I/O."""
