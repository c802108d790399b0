"""Where an apply stops, and what it leaves half done."""

from collections.abc import Iterator
from itertools import pairwise

from auditor.model.keys import Key, RecordKey
from auditor.model.presence import ABSENT
from auditor.predict.harms import Failure
from auditor.predict.scenario import Source
from auditor.predict.simulate.confidence import mark_race
from auditor.predict.simulate.losses import histories
from auditor.predict.simulate.order import Step
from auditor.predict.simulate.play import Play
from auditor.predict.simulate.simulation import Group, Simulation, union
from auditor.services.simulated import Refusal


def failures_in(group: Group, simulation: Simulation) -> Iterator[Failure]:
    refused = {step: played for played in reversed(group.plays) for step in played.refused}
    yield from _refusals(refused, group, simulation)
    close_calls = {
        step: played for played in group.plays for step in played.barely_made if step not in refused
    }
    for step, played in close_calls.items():
        failure = _failure(step, played.barely_made[step], group, played, simulation)
        failure.conditions = ("what it waits for takes longer than the provider retries",)
        yield failure
    if simulation.scenario.source is not Source.WHAT_IF:
        yield from _lost_read_backs(set(refused), group, simulation)


def _refusals(refused: dict[Step, Play], group: Group, simulation: Simulation) -> Iterator[Failure]:
    plays = group.plays
    always = {step for step in refused if all(step in played.refused for played in plays)}
    # Of two steps that cannot both succeed, either may be the one that fails, but one does.
    if not always and all(played.refused for played in plays):
        refused = dict.fromkeys(plays[0].refused, plays[0])
        always = set(refused)
    for step in sorted(refused, key=lambda step: step.bit):
        failure = _failure(step, refused[step].refused[step], group, refused[step], simulation)
        if step not in always:
            mark_race(failure, group, simulation)
        yield failure


def _lost_read_backs(told: set[Step], group: Group, simulation: Simulation) -> Iterator[Failure]:
    """A write waits for Route 53 and then reads its record, which an unordered destroy may have taken."""
    steps_of = simulation.owners_after.steps_of
    for played in group.plays:
        sequences = (
            pairwise(events) for key, events in histories(played).items() if isinstance(key, RecordKey)
        )
        for write, delete in (pair for pairs in sequences for pair in pairs):
            if write.after is ABSENT or delete.after is not ABSENT:
                continue
            step = next(step for step in steps_of[write.change] if not step.destroys)
            if step not in told and not any(other.follows(step) for other in steps_of[delete.change]):
                told.add(step)
                reason = f"{delete.change.address} deletes the record before the provider has read it back"
                refusal = Refusal(write.key, reason, "Prevent that deletion, which has a finding of its own.")
                failure = _failure(step, refusal, group, played, simulation)
                failure.conditions = ("the two steps run at the same time",)
                yield failure


def _failure(step: Step, refusal: Refusal, group: Group, played: Play, simulation: Simulation) -> Failure:
    skipped = [other for other in simulation.steps if other.follows(step)]
    addresses = (other.change.address for other in skipped if other.change is not step.change)
    return Failure(
        key=refusal.key,
        apply=step.apply,
        change=step.change,
        refusal=refusal,
        destroying=step.destroys,
        left_deleted=_left_deleted([step, *skipped], group, played, simulation),
        skipped=list(dict.fromkeys(addresses)),
    )


def _left_deleted(undone: list[Step], group: Group, played: Play, simulation: Simulation) -> list[Key]:
    bits = union(step.bit for step in undone)
    uncreated = {step.change for step in undone if not step.destroys}
    plays = [played if other is group else other.plays[0] for other in simulation.groups if other.bits & bits]
    return [
        key
        for one in plays
        for key, events in histories(one).items()
        if events[-1].after is ABSENT and events[-1].change in uncreated
    ]
