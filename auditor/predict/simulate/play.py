"""Play steps that bear on each other, in one order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from auditor.model.keys import Key
from auditor.predict.simulate.order import Step
from auditor.services.effects import effects_of
from auditor.services.simulated import JournalEntry, Refusal, RetryWindow, SimulationContext, World


@dataclass(eq=False)
class Play:
    world: World
    order: Sequence[Step]
    stopped: int
    """The steps of other groups that are taken to fail."""
    done: int = 0
    refused: dict[Step, Refusal] = field(default_factory=dict)
    barely_made: dict[Step, Refusal] = field(default_factory=dict)
    """Steps that got through only within the provider's brief retries."""
    doubted: dict[Step, Refusal] = field(default_factory=dict)
    """Steps that AWS may refuse, which are played as if it does not."""

    @cached_property
    def histories(self) -> dict[Key, list[JournalEntry]]:
        """The finished play's journal, by object."""
        found: dict[Key, list[JournalEntry]] = {}
        for entry in self.world.journal:
            found.setdefault(entry.key, []).append(entry)
        return found


def play(order: Sequence[Step], stopped: int, context: SimulationContext) -> Play:
    """Take the steps in order, and again while a retry gets further. A failure skips only what follows it."""
    played = Play(World(context), order, stopped)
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
    """Try one step, and say whether it got through."""
    earlier, world = played.refused.get(step), played.world
    effects = effects_of(step.change)
    if effects is None or (earlier and earlier.retry_window is RetryWindow.NONE):
        return False
    world.provider, world.change = step.apply.stack.provider, step.change
    try:
        if step.destroys:
            effects.destroy(step.change, world)
        else:
            world.refuse(step.apply.refusals.get(step.change))
            effects.write(step.change, world)
    except Refusal as refusal:
        played.refused[step] = refusal
        return False
    finally:
        doubt = world.doubted.pop(step.change, None)
    if doubt:
        played.doubted[step] = doubt
    if earlier and played.refused.pop(step).retry_window is RetryWindow.SHORT:
        played.barely_made[step] = earlier
    played.done |= step.bit
    return True
