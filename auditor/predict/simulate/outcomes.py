"""What an apply leaves, over all the orders of its steps."""

from collections import defaultdict

from auditor.model.keys import Key
from auditor.model.presence import ABSENT
from auditor.predict.harms import Ending, Fate, ObjectOutcome
from auditor.predict.simulate.confidence import Odds, assumed
from auditor.predict.simulate.groups import Group
from auditor.predict.simulate.simulation import Simulation
from auditor.services.simulated import JournalEntry
from auditor.terraform.change import Change


def outcomes_of(group: Group, simulation: Simulation, odds: Odds) -> dict[Key, ObjectOutcome]:
    """Each object that the group's steps touch, with the distinct ways in which it can end."""
    histories: dict[Key, list[list[JournalEntry]]] = defaultdict(list)
    plays = list(filter(odds.is_timely, group.plays)) or group.plays
    for played in plays:
        for key, entries in played.histories.items():
            histories[key].append(entries)
    found = {}
    for key, seen in histories.items():
        before = seen[0][0].before
        endings: dict[object, Ending] = {}
        for entries in seen:
            last = entries[-1]
            away = any(entry.after is ABSENT for entry in entries[:-1])
            gap = away and before is not ABSENT and last.after is not ABSENT
            ending = Ending(last.after, last.change, gap)
            endings.setdefault((last.after is ABSENT or last.change, gap), ending)
        if len(seen) < len(plays):
            endings[None] = Ending(before, None, gap=False)
        worst_first = sorted(endings.values(), key=lambda end: (end.after is not ABSENT, not end.gap))
        conditions = assumed([entry.change for entry in seen[0]], simulation)
        found[key] = ObjectOutcome(key, before, worst_first, conditions)
    return found


def fates_of(simulation: Simulation, blind: int) -> dict[tuple[Change, bool], Fate]:
    """The fate of each step, by its change and whether it is the destroy. `blind` holds the unread steps."""
    found = {}
    for step in simulation.steps:
        needed = step.bit | step.ancestors
        if needed & blind:
            fate = Fate.UNKNOWN
        elif step.ancestors & simulation.sure_to_fail:
            fate = Fate.SKIPPED
        elif step.bit & simulation.sure_to_fail:
            fate = Fate.FAILS
        elif needed & simulation.may_fail:
            fate = Fate.RACES
        else:
            fate = Fate.RUNS
        found[step.change, step.destroys] = fate
    return found
