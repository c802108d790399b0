"""What could not be read or evaluated."""

from auditor.model.errors import InputError


class Problems:
    """Each is kept once, however many calls or instances run into it."""

    def __init__(self) -> None:
        self.found: list[InputError] = []
        self._messages: set[str] = set()

    def add(self, problem: InputError) -> None:
        if str(problem) not in self._messages:
            self._messages.add(str(problem))
            self.found.append(problem)
