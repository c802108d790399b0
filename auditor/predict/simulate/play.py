"""Play a group of steps that bear on each other, in each order that could matter."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from auditor.model.keys import Key
from auditor.predict.simulate.order import Step
from auditor.services.cloud import Cloud
from auditor.services.effects import effects_of
from auditor.services.simulated import JournalEntry, Refusal, RetryWindow, SimulationContext, World

_SMALL_GROUP, _MOST_ORDERS = 8, 200
# Beyond this many, steps move only with all the destroys or all the writes.
_MOVED_ONE_BY_ONE = 24


@dataclass(eq=False)
class Play:
    world: World
    done: int = 0
    refused: dict[Step, Refusal] = field(default_factory=dict)
    barely_made: dict[Step, Refusal] = field(default_factory=dict)
    """Steps that got through only within the provider's brief retries."""

    @cached_property
    def histories(self) -> dict[Key, list[JournalEntry]]:
        """The finished play's journal, by object."""
        found: dict[Key, list[JournalEntry]] = {}
        for entry in self.world.journal:
            found.setdefault(entry.key, []).append(entry)
        return found


def groups_of(steps: Sequence[Step], cloud: Cloud) -> list[list[Step]]:
    """The steps that have effects, with those together that touch an object which one of them writes."""
    touching: dict[Hashable, list[Step]] = defaultdict(list)
    written: set[Hashable] = set()
    slots: dict[Step, list[Hashable]] = {}
    for step in steps:
        if effects := effects_of(step.change):
            footprint = effects.footprint(step.change, cloud)
            writes = list(footprint.writes)
            written.update(writes)
            slots[step] = [*writes, *footprint.reads]
            for slot in slots[step]:
                touching[slot].append(step)
    groups = []
    while slots:
        first = next(iter(slots))
        group, waiting = [first], slots.pop(first)
        while waiting:
            slot = waiting.pop()
            for step in touching.pop(slot, ()) if slot in written else ():
                if step in slots:
                    group.append(step)
                    waiting += slots.pop(step)
        groups.append(sorted(group, key=lambda step: step.bit))
    return groups


def orders_of(group: list[Step]) -> list[tuple[Step, ...]]:
    """Every order of a small group. Of a large one, each step as early and as late as it can come."""
    if len(group) <= _SMALL_GROUP:
        every = list(islice(_all_orders(group), _MOST_ORDERS + 1))
        if len(every) <= _MOST_ORDERS:
            return every
    moved = [[step] for step in group[:_MOVED_ONE_BY_ONE]]
    moved += [[step for step in group if step.destroys is destroys] for destroys in (True, False)]
    return list(dict.fromkeys(order for steps in moved for order in _earliest_and_latest(group, steps)))


def _all_orders(steps: list[Step]) -> Iterator[tuple[Step, ...]]:
    if not steps:
        yield ()
    for first in steps:
        if not any(map(first.follows, steps)):
            rest = [step for step in steps if step is not first]
            yield from ((first, *order) for order in _all_orders(rest))


def _earliest_and_latest(group: list[Step], moved: list[Step]) -> Iterator[tuple[Step, ...]]:
    bits = needed = 0
    for step in moved:
        bits |= step.bit
        needed |= step.bit | step.ancestors
    yield tuple(sorted(group, key=lambda step: not step.bit & needed))
    yield tuple(sorted(group, key=lambda step: bool((step.bit | step.ancestors) & bits)))


def play(order: Sequence[Step], stopped: int, context: SimulationContext) -> Play:
    """`stopped` holds steps elsewhere that fail. A failure skips only what comes after it."""
    played = Play(World(context))
    waiting = [step for step in order if not step.ancestors & stopped]
    while waiting:
        held, left = 0, []
        for step in waiting:
            if step.ancestors & held or not _take(step, played):
                held |= step.bit
                left.append(step)
        if len(left) == len(waiting):
            break
        waiting = left
    return played


def _take(step: Step, played: Play) -> bool:
    earlier = played.refused.get(step)
    effects = effects_of(step.change)
    if effects is None or (earlier and earlier.retry_window is RetryWindow.NONE):
        return False
    played.world.provider = step.apply.stack.provider
    try:
        (effects.destroy if step.destroys else effects.write)(step.change, played.world)
    except Refusal as refusal:
        played.refused[step] = refusal
        return False
    if earlier and played.refused.pop(step).retry_window is RetryWindow.SHORT:
        played.barely_made[step] = earlier
    played.done |= step.bit
    return True
