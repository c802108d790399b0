"""Every group of a scenario, played in its orders, with the failures of one carried into those after it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from auditor.inventory.inventory import Inventory
from auditor.predict.scenario import Scenario, Source
from auditor.predict.simulate.groups import Footprints, Group
from auditor.predict.simulate.order import Step, ordered_steps, positions, union
from auditor.predict.simulate.orders import Order, every_order
from auditor.predict.simulate.owners_after import OwnersAfter
from auditor.predict.simulate.play import Play, play
from auditor.predict.simulate.search import OrderSearch
from auditor.predict.simulate.timing import Timing, keeping_head_starts
from auditor.services.simulated import SimulationContext
from auditor.terraform.change import Change
from auditor.terraform.state import Instance


class Simulation:
    def __init__(self, scenario: Scenario, inventory: Inventory, creating_first: Set[Change]) -> None:
        self.scenario = scenario
        self.steps = ordered_steps(scenario.applies, creating_first)
        self.owners_after = OwnersAfter(scenario, self.steps, inventory)
        self.steps_of = self.owners_after.steps_of
        self.footprints = Footprints(self.steps, inventory.cloud)
        self.groups = self.footprints.groups()
        self.sure_to_fail = 0
        self.may_fail = 0
        self._head_starts: dict[Group, dict[Step, int]] = {}
        self._context = SimulationContext(
            inventory.cloud,
            list(scenario.changes),
            self._instances_of,
            has_unseen_records=any(apply.has_unseen_records for apply in scenario.applies),
            is_supposed=scenario.source is Source.WHAT_IF,
        )
        # Failures only add up, so this ends.
        while stale := [group for group in self.groups if group.played_with != self._failing_before(group)]:
            for group in stale:
                self._play(group)

    def among(self, mask: int) -> Iterator[Step]:
        return (self.steps[position] for position in positions(mask))

    def ran(self, group: Group, played: Play, step: Step) -> bool:
        """Whether a step of any group was carried out, as seen from one play."""
        if step.bit & group.bits:
            return bool(step.bit & played.done)
        return not (step.bit | step.ancestors) & (self.sure_to_fail | played.stopped)

    def is_timely(self, group: Group, played: Play) -> bool:
        """Whether no step of the play overtakes one that has a head start on it."""
        ahead, left = self._ahead_in(group), group.bits
        for step in played.order:
            if ahead.get(step, 0) & left:
                return False
            left ^= step.bit
        return True

    @cached_property
    def writes(self) -> int:
        return union(step.bit for step in self.steps if not step.destroys)

    @cached_property
    def last_steps(self) -> int:
        """One step for each change: the one that is skipped if any of them is."""
        return union(steps[-1].bit for steps in self.steps_of.values() if steps)

    @cached_property
    def by_block(self) -> dict[str, int]:
        found: dict[str, int] = defaultdict(int)
        for step in self.steps:
            found[step.change.block] |= step.bit
        return found

    @cached_property
    def _timing(self) -> Timing:
        return Timing(self.steps)

    def _ahead_in(self, group: Group) -> dict[Step, int]:
        if group not in self._head_starts:
            self._head_starts[group] = self._timing.head_starts(group.steps)
        return self._head_starts[group]

    def _failing_before(self, group: Group) -> tuple[int, int]:
        return self.sure_to_fail & group.upstream, self.may_fail & group.upstream

    def _play(self, group: Group) -> None:
        group.played_with = self._failing_before(group)
        group.plays = []
        for stopped in dict.fromkeys(group.played_with):
            group.plays += self._plays(group, stopped)
        ever_done = union(played.done for played in group.plays)
        for played in group.plays:
            refused = union(step.bit for step in played.refused)
            self.may_fail |= refused
            self.sure_to_fail |= refused & ~ever_done

    def _plays(self, group: Group, stopped: int) -> list[Play]:
        if every := every_order(group.steps):
            return [play(order, stopped, self._context) for order in every]

        def play_own(order: Order) -> Play:
            return play([self.steps[step.bit.bit_length() - 1] for step in order], stopped, self._context)

        search = OrderSearch(group.steps, play_own)
        group.covered = search.covered
        if any((ahead := self._ahead_in(group)).values()):
            return search.plays + OrderSearch(keeping_head_starts(ahead), play_own).plays
        return search.plays

    def _instances_of(self, kind: str) -> Iterable[Instance]:
        return (item for apply in self.scenario.applies for item in apply.stack.by_type.get(kind, ()))
