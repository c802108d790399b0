"""Every group of a scenario, played in its orders, with the failures of one carried into those after it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from auditor.inventory.inventory import Inventory
from auditor.predict.scenario import Scenario
from auditor.predict.simulate.order import Step, ordered_steps
from auditor.predict.simulate.owners_after import OwnersAfter
from auditor.predict.simulate.play import Play, groups_of, orders_of, play
from auditor.services.simulated import SimulationContext
from auditor.terraform.state import Instance


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


@dataclass(eq=False)
class Group:
    steps: list[Step]
    bits: int
    ancestors: int
    plays: list[Play] = field(default_factory=list)
    played_with: tuple[int, int] | None = None

    @property
    def blind(self) -> bool:
        return any(played.world.blind for played in self.plays)


class Simulation:
    def __init__(self, scenario: Scenario, inventory: Inventory) -> None:
        self.scenario = scenario
        self.steps = ordered_steps(scenario.applies)
        self.owners_after = OwnersAfter(scenario, self.steps, inventory)
        self.groups = [
            Group(steps, union(step.bit for step in steps), union(step.ancestors for step in steps))
            for steps in groups_of(self.steps, inventory.cloud)
        ]
        self.sure_to_fail = 0
        self.may_fail = 0
        self._context = SimulationContext(inventory.cloud, list(scenario.changes), self._instances_of)
        # Failures only add up, so this ends.
        while stale := [group for group in self.groups if group.played_with != self._failing_before(group)]:
            for group in stale:
                self._play(group)

    def ran(self, group: Group, played: Play, step: Step) -> bool:
        """Whether a step of any group was carried out, as seen from one play."""
        if step.bit & group.bits:
            return bool(step.bit & played.done)
        return not (step.bit | step.ancestors) & self.sure_to_fail

    def _failing_before(self, group: Group) -> tuple[int, int]:
        upstream = group.ancestors & ~group.bits
        return self.sure_to_fail & upstream, self.may_fail & upstream

    def _play(self, group: Group) -> None:
        group.played_with = self._failing_before(group)
        orders = orders_of(group.steps)
        group.plays = [
            play(order, stopped, self._context)
            for stopped in dict.fromkeys(group.played_with)
            for order in orders
        ]
        for step in {step for played in group.plays for step in played.refused}:
            self.may_fail |= step.bit
            if not any(played.done & step.bit for played in group.plays):
                self.sure_to_fail |= step.bit

    def _instances_of(self, kind: str) -> Iterable[Instance]:
        return (item for apply in self.scenario.applies for item in apply.stack.by_type.get(kind, ()))
