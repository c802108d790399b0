"""A rule is one thing that AWS or the provider refuses, with the source that says so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from auditor.model.keys import Key
from auditor.model.unknown import UNKNOWN
from auditor.model.versions import Version, VersionRange
from auditor.services.simulated import Refusal, RetryWindow, World, is_placeholder

UNCONFIRMED = "AWS enforces this, which its documentation does not confirm"


class _NotYetKnown(Exception):
    """A rule looked at a value that only the apply brings."""


class Part:
    """A request, or a structure in it, as a rule sees it. To look at an unknown value is to pass the rule.

    `part["A"]` is None for a member that is not sent. `part["A.B"]` goes deeper, and lists come as lists.
    """

    __slots__ = ("_known_at", "_members")

    def __init__(self, members: dict[str, Any]) -> None:
        self._members = members
        self._known_at: dict[str, list[Any]] = {}

    def __getitem__(self, path: str) -> Any:
        return _known(self._raw(path))

    def __contains__(self, path: str) -> bool:
        """Whether a member is sent. An id that AWS has yet to choose is."""
        return self._raw(path) is not None

    def count(self, path: str) -> int:
        """The length of a list, whose members need not be known."""
        return len(self._raw(path) or ())

    def each(self, path: str) -> Sequence[Any]:
        """The known values at a path, through any lists on the way."""
        if not path:
            return (self,)
        if path not in self._known_at:  # many rules hold for the same structures
            outer, _, name = path.rpartition(".")
            found = self._known_at[path] = []
            for holder in self.each(outer):
                if isinstance(holder, Part):
                    _add_known(holder._members.get(name), found)
        return self._known_at[path]

    def _raw(self, path: str) -> Any:
        value: Any = self._members
        for name in _steps(path):
            value = value.get(name)
            if value is UNKNOWN:
                raise _NotYetKnown
            if value is None:
                break
        return value


@cache
def _steps(path: str) -> tuple[str, ...]:
    return tuple(path.split("."))


def is_pending(value: object) -> bool:
    """Whether a value is unknown, or rests on an id that AWS has yet to choose."""
    return value is UNKNOWN or (isinstance(value, str) and is_placeholder(value))


def _known(value: Any) -> Any:
    if is_pending(value):
        raise _NotYetKnown
    if isinstance(value, list):
        return [_known(item) for item in value]
    return Part(value) if isinstance(value, dict) else value


def _add_known(value: Any, found: list[Any]) -> None:
    if isinstance(value, list):
        for item in value:
            _add_known(item, found)
    elif isinstance(value, dict):
        found.append(Part(value))
    elif value is not None and not is_pending(value):
        found.append(value)


@dataclass(frozen=True, kw_only=True)
class Rule:
    reason: str
    """A clause that follows "because". It and the fix may have {fields}, which `enforce` fills in."""
    fix: str
    source: str
    """The address of the page, source file or report that says so."""
    attribute: str | None = None
    at: str = ""
    """The path of the structures in a request that it holds for, each in turn."""
    broken: Callable[[Part], object] = lambda _part: False
    """True for a structure that breaks it; a string names the culprit. Effects test what needs live facts."""
    confirmed: bool = True
    only_if: str | None = None
    """What else must hold, which cannot be seen: a clause that follows "if"."""
    is_usual: bool = False
    """`only_if` nearly always holds, so the refusal stops a plan."""
    since: Version | None = None
    before: Version | None = None
    """The provider's versions that it holds for."""
    retry_window: RetryWindow = RetryWindow.NONE

    def is_sure(self, provider: VersionRange) -> bool:
        """Whether a breach is refused on no further condition."""
        return self.confirmed and not self.only_if and provider.within(self.since, self.before) is True

    def breach(self, request: Part) -> str | None:
        """None if the request keeps the rule. Otherwise the culprit's name, which may be empty."""
        for part in request.each(self.at):
            try:
                found = self.broken(part)
            except _NotYetKnown:
                continue
            if found:
                return found if isinstance(found, str) else ""
        return None

    def refusal(
        self, key: Key, provider: VersionRange, culprit: str = "", snippet: str | None = None
    ) -> Refusal | None:
        """What to give `World.refuse` for a breach. None if the rule does not hold for this provider."""
        applies = provider.within(self.since, self.before)
        if applies is False:
            return None
        conditions = [] if self.confirmed else [UNCONFIRMED]
        if self.only_if:
            conditions.append(self.only_if)
        if applies is None:
            conditions.append(f"the AWS provider is {VersionRange(self.since or (0, 0, 0), self.before)}")
        return Refusal(
            key,
            f"{self.reason} ({culprit})" if culprit else self.reason,
            self.fix,
            self.attribute,
            snippet,
            self.retry_window,
            conditions=tuple(conditions),
            is_usual=self.is_usual and conditions == [self.only_if],
            source=self.source,
        )

    def enforce(self, world: World, key: Key, snippet: str | None = None, **fields: object) -> None:
        """Refuse the step that is being played, for a breach that its effects found."""
        refusal = self.refusal(key, world.provider, snippet=snippet)
        if refusal:
            refusal.reason, refusal.fix = self.reason.format(**fields), self.fix.format(**fields)
        world.refuse(refusal)
