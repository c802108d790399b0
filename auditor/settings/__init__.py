"""What a run is told: the settings file, and the flags or arguments that override it."""
