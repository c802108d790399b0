"""Find the instance that an unknown value will come from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from auditor.model.unknown import UNKNOWN
from auditor.predict.scenario import Apply
from auditor.terraform.address import shared_depth
from auditor.terraform.change import Action, Change

_Place = tuple[str, tuple[str, ...]]
"""A block or a type, and some module instances that hold it."""


class ValueSources:
    """The changes that one argument may take its value from. Many instances share one of these."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.changes = changes

    def the_one(self, change: Change, held: str = "") -> Change | None:
        """The only one; else the one whose id the change `held` before; else the one with its key."""
        for narrowed in (self.changes, self._by_id.get(held, ()), self._by_key.get(change.key, ())):
            if len(narrowed) == 1:
                return narrowed[0]
        return None

    @cached_property
    def _by_id(self) -> dict[object, list[Change]]:
        return _grouped((other.before.get("id"), other) for other in self.changes if other.before.get("id"))

    @cached_property
    def _by_key(self) -> dict[object, list[Change]]:
        return _grouped((other.key, other) for other in self.changes if other.key is not None)


class References:
    def __init__(self, apply: Apply) -> None:
        self._dependencies = apply.dependencies
        self._by_block: dict[_Place, list[Change]] = defaultdict(list)
        self._pending: dict[_Place, list[Change]] = defaultdict(list)
        self._written: dict[str, list[Change]] = defaultdict(list)
        self._found: dict[object, ValueSources] = {}
        for change in apply.changes:
            if change.writes:
                self._written[change.type].append(change)
            modules, is_pending = change.modules, _is_pending(change)
            for depth in range(0 if change.leaves else len(modules) + 1):
                self._by_block[change.block, modules[:depth]].append(change)
                if is_pending:
                    self._pending[change.type, modules[:depth]].append(change)

    def written(self, kind: str) -> list[Change]:
        return self._written.get(kind, [])

    def referred_to(self, change: Change, attribute: str, *kinds: str) -> ValueSources:
        blocks = self._dependencies.references(change, attribute)
        question = (change.block, change.modules, blocks, kinds)
        if question not in self._found:
            self._found[question] = ValueSources(self._among(change, blocks, kinds))
        return self._found[question]

    def sources(self, change: Change, attribute: str, *kinds: str) -> ValueSources:
        """Where a local hides the reference, any dependency whose values are not known yet may be the one."""
        if (direct := self.referred_to(change, attribute, *kinds)).changes:
            return direct
        question = (change.block, change.modules, kinds)
        if question not in self._found:
            others = self._among(change, self._dependencies.of(change.block), kinds)
            self._found[question] = ValueSources(
                list(filter(_is_pending, others)) or self._nearest(change, kinds)
            )
        return self._found[question]

    def awaits_apply(self, change: Change, attribute: str) -> bool:
        """Whether an argument uses a value that another change gets only as it is applied."""
        return any(
            other.after.get(used) is UNKNOWN
            for block, used in self._dependencies.uses(change, attribute)
            for other in self._by_block.get((block, ()), ())
            if used
        )

    def is_settled(self, change: Change, attribute: str) -> bool:
        """Whether an argument surely takes nothing from another resource."""
        dependencies = self._dependencies
        return not dependencies.uses(change, attribute) and not dependencies.hides(change, attribute)

    def _among(self, change: Change, blocks: Iterable[str], kinds: tuple[str, ...]) -> list[Change]:
        """Instances in two copies of one module never see each other."""
        modules, found = change.modules, []
        for block in sorted(blocks):
            members = self._by_block.get((block, modules[: shared_depth(change.block, block)]), [])
            if members and members[0].type in kinds:
                found += members
        return found

    def _nearest(self, change: Change, kinds: tuple[str, ...]) -> list[Change]:
        """The closest pending changes. A plan has no trace of what a new resource takes from a local."""
        if not self._dependencies.hides_dependencies(change):
            return []
        modules = change.modules
        for depth in reversed(range(len(modules) + 1)):
            if found := [other for kind in kinds for other in self._pending.get((kind, modules[:depth]), ())]:
                return found
        return []


def _is_pending(change: Change) -> bool:
    return change.creates or change.action is Action.READ


def _grouped(pairs: Iterable[tuple[object, Change]]) -> dict[object, list[Change]]:
    found: dict[object, list[Change]] = {}
    for key, change in pairs:
        found.setdefault(key, []).append(change)
    return found
