"""Play a scenario against what is live. A harm is certain only if it comes in every order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

from auditor.inventory.inventory import Inventory
from auditor.model.keys import Key, RecordKey
from auditor.model.presence import ABSENT
from auditor.predict.aftermath import harms_of, histories
from auditor.predict.forecast import Failure, Forecast, Gap, Harm, Loss
from auditor.predict.order import Step, ordered_steps
from auditor.predict.play import Play, groups_of, orders_of, play
from auditor.predict.scenario import Scenario, Source
from auditor.predict.stakes import Stakes
from auditor.services.cloud import Cloud
from auditor.services.effects import effects_of
from auditor.services.wants import Wants
from auditor.services.world import Refusal, Surroundings
from auditor.terraform.change import Change
from auditor.terraform.state import Instance

H = TypeVar("H", bound=Harm)

_RACE = "its steps come in the worse order, which Terraform leaves to chance"
_PREVENT_THE_DELETION = "Prevent that deletion, which has a finding of its own."
_MAYBE_A_RACE = "no dependency that hides behind a local orders its steps (--tf-dir would tell)"


def want_for_playing(scenario: Scenario, cloud: Cloud, wants: Wants) -> None:
    for change in scenario.changes:
        if effects := effects_of(change):
            effects.want(change, cloud, wants)


def simulate(scenario: Scenario, inventory: Inventory) -> Forecast:
    if not any(map(effects_of, scenario.changes)):
        return Forecast(scenario)
    return Forecast(scenario, list(_Simulation(scenario, inventory).harms()))


@dataclass(eq=False)
class _Group:
    steps: list[Step]
    bits: int
    ancestors: int
    plays: list[Play]
    played_with: tuple[int, int] | None = None


class _Simulation:
    def __init__(self, scenario: Scenario, inventory: Inventory) -> None:
        self._scenario = scenario
        self._steps = ordered_steps(scenario.applies)
        self._stakes = Stakes(scenario, self._steps, inventory)
        self._surroundings = Surroundings(inventory.cloud, list(scenario.changes), self._instances_of)
        self._groups = [
            _Group(steps, _union(step.bit for step in steps), _union(step.ancestors for step in steps), [])
            for steps in groups_of(self._steps, inventory.cloud)
        ]
        self._sure_to_fail = self._may_fail = 0
        while sum(map(self._play, self._groups)):
            continue

    def harms(self) -> Iterator[Harm]:
        blind = _union(group.bits for group in self._groups if any(p.world.blind for p in group.plays))
        for group in self._groups:
            harms = [*self._failures(group), *self._lost_read_backs(group), *self._aftermath(group)]
            if not (group.bits | group.ancestors) & blind and not any(p.world.blind for p in group.plays):
                for harm in harms:
                    harm.conditions = tuple(
                        dict.fromkeys((*self._assumptions(group, harm), *harm.conditions))
                    )
                    yield harm

    def _play(self, group: _Group) -> bool:
        """Play the group unless it has been played with the same failures upstream. Failures only add up."""
        upstream = group.ancestors & ~group.bits
        stopped = (self._sure_to_fail & upstream, self._may_fail & upstream)
        if stopped == group.played_with:
            return False
        group.played_with = stopped
        orders = orders_of(group.steps)
        group.plays = [
            play(order, mask, self._surroundings) for mask in dict.fromkeys(stopped) for order in orders
        ]
        for step in {step for played in group.plays for step in played.refused}:
            self._may_fail |= step.bit
            if all(not played.done & step.bit for played in group.plays):
                self._sure_to_fail |= step.bit
        return True

    def _ran(self, group: _Group, played: Play, step: Step) -> bool:
        if step.bit & group.bits:
            return bool(step.bit & played.done)
        return not (step.bit | step.ancestors) & self._sure_to_fail

    def _aftermath(self, group: _Group) -> Iterator[Harm]:
        seen: dict[object, list[tuple[Harm, Play]]] = {}
        for played in group.plays:
            for harm in harms_of(played, self._stakes, partial(self._ran, group, played)):
                seen.setdefault(harm.identity, []).append((harm, played))
        for sightings in seen.values():
            harm, played = sightings[0]
            if isinstance(harm, Loss):
                harm.stopped_by = self._stopper(harm, group, played)
            if isinstance(harm, Gap):
                if (Loss, harm.key) not in seen and not any(p.refused for p in group.plays):
                    yield harm
            else:
                yield harm if len(sightings) == len(group.plays) else self._racing(harm, group)

    def _stopper(self, loss: Loss, group: _Group, played: Play) -> Change | None:
        """The failure that keeps a destroyed record from being created again."""
        undone = [step for step in self._stakes.steps_of[loss.change] if not self._ran(group, played, step)]
        failing = self._sure_to_fail | _union(step.bit for step in played.refused)
        blocking = failing & _union(step.bit | step.ancestors for step in undone)
        return next((step.change for step in self._steps if step.bit & blocking), None) if blocking else None

    def _failures(self, group: _Group) -> Iterator[Failure]:
        plays = group.plays
        sometimes = {step: played for played in reversed(plays) for step in played.refused}
        always = [step for step in sometimes if all(step in played.refused for played in plays)]
        # Of two steps that cannot both succeed, either may be the one that fails, but one does.
        if not always and all(played.refused for played in plays):
            always, sometimes = list(plays[0].refused), dict.fromkeys(plays[0].refused, plays[0])
        for step, played in sorted(sometimes.items(), key=lambda item: item[0].bit):
            failure = self._failure(step, played.refused[step], group, played)
            yield failure if step in always else self._racing(failure, group)
        close = {step: played for played in plays for step in played.barely_made if step not in sometimes}
        for step, played in close.items():
            failure = self._failure(step, played.barely_made[step], group, played)
            failure.conditions = ("what it waits for takes longer than the provider retries",)
            yield failure

    def _lost_read_backs(self, group: _Group) -> Iterator[Failure]:
        """A write waits for Route 53 and then reads its record, which an unordered destroy may have taken."""
        if self._scenario.source is Source.WHAT_IF:
            return
        refused = {step.change for played in group.plays for step in played.refused}
        for played in group.plays:
            for key, events in histories(played).items():
                for write, delete in pairwise(events) if isinstance(key, RecordKey) else ():
                    if write.after is ABSENT or delete.after is not ABSENT or write.change in refused:
                        continue
                    step = next(s for s in self._stakes.steps_of[write.change] if not s.destroys)
                    others = self._stakes.steps_of[delete.change]
                    if not any(other.follows(step) for other in others):
                        refused.add(write.change)
                        reason = (
                            f"{delete.change.address} deletes the record before the provider has read it back"
                        )
                        failure = self._failure(
                            step, Refusal(key, reason, _PREVENT_THE_DELETION), group, played
                        )
                        failure.conditions = ("the two steps run at the same time",)
                        yield failure

    def _failure(self, step: Step, refusal: Refusal, group: _Group, played: Play) -> Failure:
        skipped = [other for other in self._steps if other.follows(step)]
        return Failure(
            key=refusal.key,
            apply=step.apply,
            change=step.change,
            refusal=refusal,
            destroying=step.destroys,
            left_deleted=self._left_deleted([step, *skipped], group, played),
            skipped=list(
                dict.fromkeys(other.change.address for other in skipped if other.change is not step.change)
            ),
        )

    def _left_deleted(self, undone: list[Step], group: _Group, played: Play) -> list[Key]:
        bits = _union(step.bit for step in undone)
        uncreated = {step.change for step in undone if not step.destroys}
        plays = [played if other is group else other.plays[0] for other in self._groups if other.bits & bits]
        return [
            key
            for one in plays
            for key, events in histories(one).items()
            if events[-1].after is ABSENT and events[-1].change in uncreated
        ]

    def _racing(self, harm: H, group: _Group) -> H:
        hidden = any(
            step.apply.outline.hides_dependencies(step.change)
            and any(self._could_precede(other, step) for other in group.steps)
            for step in group.steps
            if not step.destroys
        )
        harm.race = not hidden
        harm.conditions += (_MAYBE_A_RACE if hidden else _RACE,)
        return harm

    def _could_precede(self, other: Step, step: Step) -> bool:
        """A hidden reference can lead only to a write, and so orders only that and what precedes it."""
        if other is step or other.follows(step) or step.follows(other):
            return False
        writes = (w for w in self._steps if not w.destroys and w.change.block != step.change.block)
        return any((write is other or write.follows(other)) and not write.follows(step) for write in writes)

    def _assumptions(self, group: _Group, harm: Harm) -> Iterator[str]:
        if self._scenario.condition:
            yield self._scenario.condition
        for step in group.steps:
            yield from step.change.assumptions
        change = harm.change
        if change.destroys and change.create_first is None and self._turns_on_create_first(harm):
            yield f"{change.address} does not have create_before_destroy"

    def _turns_on_create_first(self, harm: Harm) -> bool:
        """Whether a destroy would come later, after a write that matters, if it were create-before-destroy."""
        destroys = [step for step in self._stakes.steps_of[harm.change] if step.destroys and not step.last]
        later = (
            other for step in destroys for other in self._steps if not other.destroys and other.follows(step)
        )
        return (
            isinstance(harm, Failure)
            and harm.destroying
            and any(map(effects_of, (step.change for step in later)))
        )

    def _instances_of(self, kind: str) -> Iterable[Instance]:
        return (item for apply in self._scenario.applies for item in apply.stack.by_type.get(kind, ()))


def _union(masks: Iterable[int]) -> int:
    found = 0
    for mask in masks:
        found |= mask
    return found
