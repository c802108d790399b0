"""The errors that reach a user."""

import traceback
from pathlib import PurePath

_FRAMES_TOLD = 3


class TfauditError(Exception):
    """A failure with a message written for the user. It never holds the content of an input."""


class InputError(TfauditError):
    """An input cannot be used: which one, why, and what to do next."""

    def __init__(self, source: str, cause: str, next_step: str) -> None:
        super().__init__(f"{source}: {cause}. {next_step}")
        self.source = source
        self.cause = cause
        self.next_step = next_step


def fault_of(error: Exception) -> str:
    """An unexpected exception's message may quote a state, so only its type and place are told."""
    frames = traceback.extract_tb(error.__traceback__)[::-1][:_FRAMES_TOLD]
    places = " in ".join(f"{PurePath(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"{type(error).__name__} at {places}"
