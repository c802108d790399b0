"""What every kind of source has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from auditor.model.errors import InputError
from auditor.model.settings import StateSource

DEFAULT_WORKSPACE = "default"
PULL_INSTEAD = "Run `terraform state pull | tfaudit scan -` in its Terraform folder."


class SourceDenied(InputError):
    """AWS refused a source for want of an IAM action."""

    def __init__(self, source: str, cause: str, next_step: str, action: str | None) -> None:
        super().__init__(source, cause, next_step)
        self.action = action


@dataclass(frozen=True, slots=True)
class StateVersion:
    name: str
    time: datetime
    data: bytes = field(repr=False)


class Origin(ABC):
    """Where one state is kept. It remembers which version it read, and never the bytes."""

    remote = True

    def __init__(self, name: str, identity: str) -> None:
        self.name = name
        self.identity = identity
        """Equal for two ways of reaching one state. It may hold a secret."""

    @abstractmethod
    def read(self) -> tuple[bytes, bool]:
        """The state, and whether it is locked."""

    @abstractmethod
    def changed(self) -> bool:
        """Whether the state has changed since it was read, or is locked now.

        False where that cannot be told, since true silences alerts.
        """

    def earlier(self, around: datetime | None) -> Iterator[StateVersion]:
        """Stored versions next to a time, oldest first; with no time, the one before the current."""
        return iter(())


@dataclass(frozen=True, slots=True)
class Found:
    """A state that a source leads to, not yet read."""

    origin: Origin
    folder: Path | None = None
    workspace: str | None = None


@dataclass(frozen=True, slots=True)
class StateFile:
    name: str
    """For reports, so without credentials."""
    data: bytes = field(repr=False)
    source: StateSource = field(repr=False)
    folder: Path | None
    """The local Terraform folder that it belongs to."""
    workspace: str | None
    locked: bool
    origin: Origin
