"""Which version of the AWS provider a folder uses, as closely as its files tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from auditor.files.decode import decode_text
from auditor.files.read import read_file
from auditor.model.errors import InputError

Version = tuple[int, int, int]

_EARLIEST: Version = (0, 0, 0)
_NUMBERS = r"(\d{1,9}(?:\.\d{1,9}){0,2})(?![\d.])"
_CONSTRAINT = re.compile(rf"(~>|>=|<=|!=|>|<|=)?\s*v?{_NUMBERS}([-+].*)?")
_LOCKED = re.compile(
    rf'^[ \t]*provider\s+"[^"\n]*/hashicorp/aws"\s*\{{[^{{}}]*?^[ \t]*version\s*=\s*"{_NUMBERS}', re.M
)
_PLUGIN = re.compile(r"(?:terraform-provider-aws_v)?(\d{1,9}\.\d{1,9}\.\d{1,9})")
# A file up to Terraform 0.12, and since then a folder named for the version.
_PLUGIN_PLACES = (
    "plugins/*/terraform-provider-*",
    "plugins/*/hashicorp/aws/*",
    "providers/*/hashicorp/aws/*",
)


@dataclass(frozen=True)
class VersionRange:
    """The versions `v` with `low <= v < below`."""

    low: Version = _EARLIEST
    below: Version | None = None
    source: str = ""
    """What says so, in words: "the lock file"."""

    def within(self, low: Version | None, below: Version | None) -> bool | None:
        """Whether the version is surely in that range, surely outside it, or None if it could be either."""
        common = self._intersection(VersionRange(low or _EARLIEST, below))
        if common is None:
            return False
        return True if common == (self.low, self.below) else None

    def narrowed(self, other: "VersionRange") -> "VersionRange":
        """What both ranges allow. This one stands if they contradict each other."""
        common = self._intersection(other)
        if common is None or common == (self.low, self.below):
            return self
        if common == (other.low, other.below):
            return other
        return VersionRange(*common, " and ".join(dict.fromkeys(filter(None, (self.source, other.source)))))

    def _intersection(self, other: "VersionRange") -> tuple[Version, Version | None] | None:
        low = max(self.low, other.low)
        below = min((limit for limit in (self.below, other.below) if limit), default=None)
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


def provider_version(folder: Path, constraints: Sequence[str] = ()) -> VersionRange:
    """From the lock file, else from the installed plugin's name, else from the constraints."""
    return _from_lock_file(folder) or _from_plugins(folder) or from_constraints(constraints)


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


def _from_lock_file(folder: Path) -> VersionRange | None:
    path = folder / ".terraform.lock.hcl"
    try:
        text = decode_text(read_file(path), str(path)) if path.is_file() else ""
    except (OSError, InputError):
        return None
    return _spanning([match[1] for match in _LOCKED.finditer(text)], "the lock file")


def _from_plugins(folder: Path) -> VersionRange | None:
    names = [path.name for place in _PLUGIN_PLACES for path in (folder / ".terraform").glob(place)]
    matches = filter(None, map(_PLUGIN.match, names))
    return _spanning([match[1] for match in matches], "the installed plugin")


def _spanning(texts: Sequence[str], source: str) -> VersionRange | None:
    """An upgrade leaves the old plugin beside the new one, and nothing says which is in use."""
    versions = sorted(map(_parse, texts))
    return VersionRange(versions[0], _next(versions[-1]), source) if versions else None


def _parse(text: str) -> Version:
    major, minor, patch, *_ = *map(int, text.split(".")), 0, 0
    return major, minor, patch


def _next(version: Version) -> Version:
    return version[0], version[1], version[2] + 1


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
