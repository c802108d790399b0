"""What a run comes to: for each object, what it found and what it left."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.model.keys import Key
from auditor.why.changes.transitions import Transition, same_content, sets_values
from auditor.why.cloudtrail.runs import EventRun, runs_of


@dataclass(frozen=True, slots=True)
class NetChange:
    key: Key
    first: Transition
    last: Transition


@dataclass(eq=False)
class RunEffect:
    run: EventRun
    transitions: list[Transition]
    """Oldest first."""

    @property
    def changes(self) -> list[NetChange]:
        """An object that was deleted and created again as it was has none."""
        spans: dict[Key, NetChange] = {}
        for each in self.transitions:
            if each.key and sets_values(each.event):
                first = spans[each.key].first if each.key in spans else each
                spans[each.key] = NetChange(each.key, first, each)
        return [
            span for span in spans.values() if not same_content(span.key, span.first.before, span.last.after)
        ]


def by_run(transitions: Sequence[Transition]) -> list[RunEffect]:
    """Newest first."""
    events = {each.event.call.event_id: each.event for each in transitions}
    effects = [RunEffect(run, []) for run in runs_of(events.values())]
    of_event = {event.call.event_id: effect for effect in effects for event in effect.run.events}
    for transition in transitions:
        of_event[transition.event.call.event_id].transitions.append(transition)
    return effects
