"""Versions, ranges of them, and Terraform's version constraints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Version = tuple[int, int, int]

_EARLIEST: Version = (0, 0, 0)
_CONSTRAINT = re.compile(r"(~>|>=|<=|!=|>|<|=)?\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})([-+].*)?")


@dataclass(frozen=True)
class VersionRange:
    """The versions `v` with `low <= v < below`."""

    low: Version = _EARLIEST
    below: Version | None = None
    source: str = ""
    """What says so, in words: "the lock file"."""

    def within(self, low: Version | None, below: Version | None) -> bool | None:
        """Whether the version is surely in that range, surely outside it, or None if it could be either."""
        common = self._intersection(low or _EARLIEST, below)
        if common is None:
            return False
        return True if common == (self.low, self.below) else None

    def narrowed(self, other: "VersionRange") -> "VersionRange":
        """What both ranges allow. This one stands if they contradict each other."""
        common = self._intersection(other.low, other.below)
        if common is None or common == (self.low, self.below):
            return self
        if common == (other.low, other.below):
            return other
        return VersionRange(*common, " and ".join(dict.fromkeys(filter(None, (self.source, other.source)))))

    def _intersection(self, low: Version, below: Version | None) -> tuple[Version, Version | None] | None:
        low = max(self.low, low)
        below = min(self.below, below) if self.below and below else self.below or below
        return None if below and low >= below else (low, below)

    def __str__(self) -> str:
        major, minor, patch = self.low
        if self.below is None:
            return "any version" if self.low == _EARLIEST else f"{_dotted(self.low)} or later"
        if self.below == (major, minor, patch + 1):
            return _dotted(self.low)
        if patch == 0 and self.below == (major, minor + 1, 0):
            return f"{major}.{minor}.x"
        if minor == patch == 0 and self.below == (major + 1, 0, 0):
            return f"{major}.x"
        if self.low == _EARLIEST:
            return f"before {_dotted(self.below)}"
        return f"{_dotted(self.low)} or later, before {_dotted(self.below)}"


def from_constraints(constraints: Sequence[str]) -> VersionRange:
    """What all the constraints allow. One that cannot be read, and `!=`, allow anything."""
    allowed = VersionRange()
    for constraint in constraints:
        for term in constraint.split(","):
            if match := _CONSTRAINT.fullmatch(term.strip()):
                allowed = allowed.narrowed(_allowed_by(match[1] or "=", match[2]))
    return allowed


def _allowed_by(operator: str, text: str) -> VersionRange:
    version = major, minor, _ = _parse(text)
    bounds: dict[str, tuple[Version, Version | None]] = {
        "=": (version, _next(version)),
        "!=": (_EARLIEST, None),
        ">": (_next(version), None),
        ">=": (version, None),
        "<": (_EARLIEST, version),
        "<=": (_EARLIEST, _next(version)),
        "~>": (version, (major, minor + 1, 0) if text.count(".") == 2 else (major + 1, 0, 0)),
    }
    return VersionRange(*bounds[operator], "the version constraint")


def satisfies(version: str, constraint: str) -> bool:
    """Whether a constraint allows a version. True where either cannot be read."""
    exact = spanning([version], "")
    if exact is None:
        return True
    for term in constraint.split(","):
        match = _CONSTRAINT.fullmatch(term.strip())
        if match is None or match[3] or "-" in version:
            continue  # Pre-releases have an order of their own.
        if match[1] == "!=" and _parse(match[2]) == exact.low:
            return False
        if match[1] == "~>" and "." not in match[2]:
            term = f">= {match[2]}"  # For a module, `~> 3` has no upper bound.
        allowed = from_constraints([term])
        if not exact.within(allowed.low, allowed.below):
            return False
    return True


def spanning(texts: Sequence[str], source: str) -> VersionRange | None:
    """The narrowest range that holds each of the versions, or None if none can be read."""
    matches = filter(None, map(_CONSTRAINT.fullmatch, texts))
    versions = sorted(_parse(match[2]) for match in matches)
    if not versions:
        return None
    return VersionRange(versions[0], _next(versions[-1]), source)


def _parse(text: str) -> Version:
    major, minor, patch, *_ = *map(int, text.split(".")), 0, 0
    return major, minor, patch


def _next(version: Version) -> Version:
    return version[0], version[1], version[2] + 1


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
