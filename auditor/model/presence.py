"""A live object is present, absent or unread. Only AWS saying so makes it absent."""

import enum
from dataclasses import dataclass
from typing import Final, TypeAlias, TypeVar

from auditor.model.report import Problem

T = TypeVar("T")


class Absent(enum.Enum):
    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


@dataclass(frozen=True, slots=True)
class Unread:
    problem: Problem | None = None
    """None if nothing went wrong: the object lies in an account that we cannot see."""
    optional: bool = False
    """The audit is complete without it, and what needed it is reported as not judged."""

    @property
    def elsewhere(self) -> bool:
        return self.problem is None


ELSEWHERE: Final = Unread()

Reading: TypeAlias = T | Absent | Unread
"""What looking for an object gives."""

Missing = Absent | Unread
