"""Tells a copy of a state, which owns nothing of its own, from a second stack."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from auditor.terraform.state import State

# terraform.tfstate.backup, terraform.tfstate.1700000000.backup, terraform.tfstate.bak, terraform.tfstate~
_BACKUP_SUFFIX = re.compile(r"(?:(?:\.\d+)?\.(?:backup|bak|old|orig)|~)\Z")
_CACHE = ".terragrunt-cache"


class _Candidate:
    def __init__(self, state: State) -> None:
        self.state = state
        self.original_name = _BACKUP_SUFFIX.sub("", state.name)
        self.is_backup = self.original_name != state.name

    @cached_property
    def objects(self) -> dict[tuple[str, str], Mapping[str, object]]:
        """Attributes by address and id."""
        return {
            (each.address, str(each.attributes.get("id"))): each.attributes for each in self.state.instances
        }

    @property
    def precedence(self) -> tuple[bool, bool, int, bool]:
        """Lowest for the one to keep."""
        return self.is_backup, not self.state.lineage, -(self.state.serial or 0), _CACHE in self.state.name


def drop_copies(states: Sequence[State]) -> tuple[list[State], list[str]]:
    """The states that are owners, in their order, and a note on each judgement."""
    candidates = [_Candidate(state) for state in states]
    kept: list[_Candidate] = []
    notes = []
    for candidate in sorted(candidates, key=lambda each: each.precedence):
        if original := next((other for other in kept if _is_copy(candidate, other)), None):
            notes.append(_left_out(candidate.state, original.state))
        else:
            notes.extend(
                _both_kept(candidate.state, other.state) for other in kept if _overlap(candidate, other)
            )
            kept.append(candidate)
    return [candidate.state for candidate in candidates if candidate in kept], notes


def _is_copy(copy: _Candidate, original: _Candidate) -> bool:
    if copy.is_backup and copy.original_name == original.state.name:
        return True
    if not (copy.state.lineage and original.state.lineage):
        return bool(copy.state.instances) and _same_content(copy, original)
    if copy.state.lineage != original.state.lineage:
        return False
    if copy.is_backup or _cached_beside(copy.state.name, original.state.name):
        return True
    if copy.state.serial == original.state.serial:
        # One history has one state at each serial, so any difference is a fork.
        return _same_content(copy, original)
    # A stack that was split off, or seeded from another, keeps the lineage but few of the objects.
    shared = len(copy.objects.keys() & original.objects.keys())
    return 2 * shared > len(copy.objects) or not copy.objects


def _cached_beside(one: str, other: str) -> bool:
    """Whether both belong to one Terragrunt folder, and one at least lies in its cache."""
    homes = {name.partition(_CACHE)[0].removesuffix("terraform.tfstate") for name in (one, other)}
    return len(homes) == 1 and _CACHE in one + other and ".tfstate.d" not in one + other


def _same_content(one: _Candidate, other: _Candidate) -> bool:
    """`terraform show -json` adds the attributes of a newer provider, so only shared ones count."""
    if one.state.current.keys() != other.state.current.keys():
        return False  # Settled without decoding any attributes.
    return one.objects.keys() == other.objects.keys() and all(
        other.objects[key].get(name, value) == value
        for key, attributes in one.objects.items()
        for name, value in attributes.items()
    )


def _overlap(one: _Candidate, other: _Candidate) -> bool:
    related = one.state.lineage and one.state.lineage == other.state.lineage
    return bool(related and one.objects.keys() & other.objects.keys())


def _left_out(copy: State, original: State) -> str:
    if copy.serial is not None and original.serial is not None and copy.serial < original.serial:
        serials = f"serial {copy.serial} against {original.serial}"
        return f"Left out {copy.name}, an older copy of {original.name} ({serials})."
    return f"Left out {copy.name}, a copy of {original.name}."


def _both_kept(one: State, other: State) -> str:
    return (
        f"{one.name} and {other.name} share a lineage but have grown apart, so they count as two owners. "
        "If one is no longer applied, leave it out."
    )
