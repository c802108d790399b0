"""What the events that have been read say of each record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from auditor.model.keys import RecordKey
from auditor.why.cloudtrail.events import DELETE_ZONE, Event

SAME_APPLY = timedelta(minutes=10)


@dataclass
class Trail:
    reached: datetime | None = None
    """How far back the search went without finding all that it sought."""
    unread: bool = False
    neighbours_cut_short: bool = False
    """There were too many changes around a deletion to read them all."""
    _events: dict[str, Event] = field(default_factory=dict)
    _by_key: dict[RecordKey, list[Event]] = field(default_factory=lambda: defaultdict(list))

    def add(self, events: Iterable[Event]) -> None:
        """Newest first, as CloudTrail gives them: that order settles events of the same second."""
        for event in events:
            if self._events.setdefault(event.act.event_id, event) is event:
                for key in event.outcome:
                    self._by_key[key].append(event)

    @property
    def keys(self) -> list[RecordKey]:
        return list(self._by_key)

    def about(self, key: RecordKey) -> list[Event]:
        """Oldest first, with the refused calls."""
        return sorted(self._by_key.get(key, ()), key=lambda event: event.act.time, reverse=True)[::-1]

    def changes(self, key: RecordKey) -> list[Event]:
        return [event for event in self.about(key) if not event.error]

    def deletion(self, key: RecordKey) -> Event | None:
        """The one that stands: an earlier deletion that a write undid explains nothing."""
        changes = self.changes(key)
        latest = [event for event in changes if event.act.time == changes[-1].act.time]
        return next((event for event in reversed(latest) if event.deletes(key)), None)

    def last_writes(self, key: RecordKey) -> list[Event]:
        """The writes of the record's last life, oldest first."""
        last, writes = self.deletion(key), []
        for event in self.changes(key):
            if not event.deletes(key):
                writes.append(event)
            elif event is not last:
                writes = []
        return writes

    def zone_deletions(self) -> list[Event]:
        return [event for event in self._events.values() if event.name == DELETE_ZONE and not event.error]

    def zone_deletion(self, zone_id: str) -> Event | None:
        return next((event for event in self.zone_deletions() if event.zone_id == zone_id), None)

    def deleted_with(self, deletion: Event) -> Iterator[RecordKey]:
        """What the same principal and program deleted at about the same time, and nobody wrote since."""
        for key in self._by_key:
            if (other := self.deletion(key)) and same_run(other, deletion):
                yield key


def same_run(one: Event, other: Event) -> bool:
    """Terraform names each session anew unless it is told a name, and a run keeps its address."""
    first, second = one.act, other.act
    same_caller = (first.by, first.client, first.source_address) == (
        second.by,
        second.client,
        second.source_address,
    )
    return same_caller and abs(first.time - second.time) <= SAME_APPLY
