"""Find the instance that an unknown value will come from."""

from collections import defaultdict
from collections.abc import Iterable

from auditor.model.unknown import UNKNOWN
from auditor.predict.scenario import Apply
from auditor.terraform.address import can_refer
from auditor.terraform.change import Action, Change


class References:
    def __init__(self, apply: Apply) -> None:
        self._dependencies = apply.dependencies
        self._by_block: dict[str, list[Change]] = defaultdict(list)
        self.by_type: dict[str, list[Change]] = defaultdict(list)
        for change in apply.changes:
            if not change.leaves:
                self._by_block[change.block].append(change)
                self.by_type[change.type].append(change)

    def written(self, kind: str) -> list[Change]:
        return [change for change in self.by_type.get(kind, ()) if change.writes]

    def referred_to(self, change: Change, attribute: str, *kinds: str) -> list[Change]:
        return self._among(change, self._dependencies.references(change, attribute), kinds)

    def sources(self, change: Change, attribute: str, *kinds: str) -> list[Change]:
        """Where a local hides the reference, any dependency whose values are not known yet may be the one."""
        if direct := self.referred_to(change, attribute, *kinds):
            return direct
        others = self._among(change, self._dependencies.of(change.block), kinds)
        return [other for other in others if other.creates or other.action is Action.READ]

    def awaits_apply(self, change: Change, attribute: str) -> bool:
        """Whether an argument uses a value that another change gets only as it is applied."""
        return any(
            other.after.get(used) is UNKNOWN
            for block, used in self._dependencies.uses(change, attribute)
            for other in self._by_block.get(block, ())
            if used
        )

    def _among(self, change: Change, blocks: Iterable[str], kinds: tuple[str, ...]) -> list[Change]:
        found = (other for block in sorted(blocks) for other in self._by_block.get(block, ()))
        return [other for other in found if other.type in kinds and can_refer(change.address, other.address)]


def the_one(change: Change, candidates: list[Change], held: str = "") -> Change | None:
    """The only candidate; else the one whose id the change `held` before; else the one with its key."""
    for narrowed in (
        candidates,
        [other for other in candidates if held and other.before.get("id") == held],
        [other for other in candidates if other.key is not None and other.key == change.key],
    ):
        if len(narrowed) == 1:
            return narrowed[0]
    return None
