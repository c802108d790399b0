"""Steps that can change each other's outcome are played together, and all others apart."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from auditor.model.presence import Unread
from auditor.predict.simulate.order import Step, union
from auditor.predict.simulate.play import Play
from auditor.services.cloud import Cloud
from auditor.services.effects import effects_of


@dataclass(eq=False)
class Group:
    steps: list[Step]
    plays: list[Play] = field(default_factory=list)
    played_with: tuple[int, int] | None = None
    """The steps before it that surely fail, and those that may, when it was last played."""
    covered: bool = True
    """Whether the plays hold every order that could matter."""

    @cached_property
    def bits(self) -> int:
        return union(step.bit for step in self.steps)

    @cached_property
    def upstream(self) -> int:
        """The steps outside it that one of its own waits for."""
        return union(step.ancestors for step in self.steps) & ~self.bits

    @property
    def unread(self) -> Unread | None:
        """Something that one of its steps needed, and that could not be read."""
        return next((played.world.unread for played in self.plays if played.world.unread), None)


class Footprints:
    """Which steps touch which objects. Only an object that some step writes ties steps together."""

    def __init__(self, steps: Sequence[Step], cloud: Cloud) -> None:
        self._slots: dict[Step, list[Hashable]] = {}
        self._touching: dict[Hashable, list[Step]] = defaultdict(list)
        self._writing: dict[Hashable, list[Step]] = defaultdict(list)
        self._assumed: dict[Hashable, tuple[str, ...]] = {}
        for step in steps:
            if effects := effects_of(step.change):
                footprint = effects.footprint(step.change, cloud)
                writes = list(footprint.writes)
                self._slots[step] = [*writes, *footprint.reads]
                for slot in writes:
                    self._writing[slot].append(step)
                for slot in self._slots[step]:
                    self._touching[slot].append(step)

    def groups(self) -> list[Group]:
        ungrouped, unvisited = dict(self._slots), set(self._writing)
        groups = []
        for first in self._slots:
            if first not in ungrouped:
                continue
            members, waiting = [first], list(ungrouped.pop(first))
            while waiting:
                if (slot := waiting.pop()) in unvisited:
                    unvisited.remove(slot)
                    for step in filter(ungrouped.__contains__, self._touching[slot]):
                        members.append(step)
                        waiting += ungrouped.pop(step)
            groups.append(Group(sorted(members, key=lambda step: step.bit)))
        return groups

    def assumed_around(self, steps: Iterable[Step]) -> tuple[str, ...]:
        """What was supposed of these steps, and of the steps that bear on them."""
        clauses: list[str] = []
        for step in steps:
            clauses += step.change.assumptions
            for slot in self._slots.get(step, ()):
                clauses += self._assumed_at(slot)
        return tuple(dict.fromkeys(clauses))

    def _assumed_at(self, slot: Hashable) -> tuple[str, ...]:
        """Of the steps that touch an object, and of those that write what its writers look at."""
        if slot in self._writing and slot not in self._assumed:
            further = dict.fromkeys(other for step in self._writing[slot] for other in self._slots[step])
            steps = [*self._touching[slot], *(s for other in further for s in self._writing.get(other, ()))]
            self._assumed[slot] = tuple(dict.fromkeys(c for step in steps for c in step.change.assumptions))
        return self._assumed.get(slot, ())
