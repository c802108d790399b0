"""What could not be read or evaluated."""

from auditor.model.errors import InputError


class Omission(InputError):
    """Something that a fresh clone lacks. What it holds is not judged, and that is no error."""


class Problems:
    """Each is kept once, however many calls or instances run into it."""

    def __init__(self) -> None:
        self.found: list[InputError] = []
        self.omissions: list[InputError] = []
        self._messages: set[str] = set()

    def add(self, problem: InputError) -> None:
        if str(problem) not in self._messages:
            self._messages.add(str(problem))
            (self.omissions if isinstance(problem, Omission) else self.found).append(problem)
