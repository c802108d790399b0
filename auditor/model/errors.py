"""The errors that reach a user."""


class TfauditError(Exception):
    """A failure with a message written for the user. It never holds the content of an input."""


class InputError(TfauditError):
    """An input cannot be used: which one, why, and what to do next."""

    def __init__(self, source: str, cause: str, next_step: str) -> None:
        super().__init__(f"{source}: {cause}. {next_step}")
        self.source = source
        self.cause = cause
        self.next_step = next_step
