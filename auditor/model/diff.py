"""The one comparison of canonical values. An unknown on either side is no difference."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from auditor.model.unknown import UNKNOWN

Values = dict[str, Any]
"""Canonical values, under Terraform's attribute names."""

_LONGEST_VALUE = 2000


class Member(str):
    """A step in a path that picks a block by its identity, as in `origin["api"]`."""

    __slots__ = ()


Path = tuple[str | int, ...]


class Keyed(dict[str, Any]):
    """Blocks by identity, in no order."""


class Ordered(Keyed):
    """Blocks by identity, whose order matters too."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Ordered) and list(self) != list(other):
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


@dataclass(frozen=True, slots=True)
class Difference:
    path: Path
    left: object
    right: object


def diff(left: object, right: object, path: Path = ()) -> Iterator[Difference]:
    if left is UNKNOWN or right is UNKNOWN or left == right:
        return
    if isinstance(left, dict) and isinstance(right, dict):
        step = Member if isinstance(left, Keyed) else str
        for name in {**left, **right}:
            ours, theirs = left.get(name), right.get(name)
            if ours is not UNKNOWN and ours != theirs:
                yield from diff(ours, theirs, (*path, step(name)))
        if isinstance(left, Ordered) and isinstance(right, Ordered):
            yield from diff(_order(left, right), _order(right, left), path)
    else:
        yield Difference(path, left, right)


def differs(left: object, right: object) -> bool:
    return next(diff(left, right), None) is not None


def walk(values: Mapping[str, object], path: Path = ()) -> Iterator[tuple[Path, object]]:
    """Every value and every block, with its path as `diff` would give it."""
    step = Member if isinstance(values, Keyed) else str
    for name, value in values.items():
        yield (*path, step(name)), value
        if isinstance(value, dict):
            yield from walk(value, (*path, step(name)))


def _order(blocks: Keyed, other: Keyed) -> tuple[str, ...]:
    return tuple(name for name in blocks if name in other)


def path_text(path: Path) -> str:
    steps = (
        f"[{json.dumps(step, ensure_ascii=False)}]" if isinstance(step, Member | int) else f".{step}"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def show(value: object) -> str:
    """A canonical value for people."""
    shown = "(none)" if _is_blank(value) else _shown(value)
    return shown if len(shown) <= _LONGEST_VALUE else shown[:_LONGEST_VALUE] + "..."


def _is_blank(value: object) -> bool:
    return value is None or value in ("", (), frozenset(), {})


def _shown(value: object) -> str:
    if isinstance(value, Mapping):
        kept = {name: item for name, item in value.items() if item is not UNKNOWN and not _is_blank(item)}
        return "{" + ", ".join(f"{name} = {_shown(item)}" for name, item in kept.items()) + "}"
    if isinstance(value, frozenset | tuple):
        return ", ".join(map(_shown, sorted(value, key=str) if isinstance(value, frozenset) else value))
    if value is UNKNOWN:
        return "(unknown)"
    return str(value).lower() if isinstance(value, bool) else str(value)
