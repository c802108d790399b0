"""A state's lock."""

from dataclasses import dataclass
from datetime import datetime, timedelta

LONGEST_APPLY = timedelta(hours=2)
"""A lock that is older was left behind, and silences nothing."""
_CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Lock:
    holder: str | None = None
    since: datetime | None = None
    purpose: str | None = None
    """What it was taken for, where that is known not to be an apply: "a plan"."""

    def may_be_applying(self, now: datetime) -> bool:
        """Whether Terraform may be changing AWS under it."""
        if self.purpose:
            return False
        return self.since is None or -_CLOCK_SKEW <= now - self.since <= LONGEST_APPLY
