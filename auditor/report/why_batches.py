"""The change batches that restore an incident's records, as the AWS CLI takes them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from auditor.model.incident import Incident, RecordStatus, ZoneRef

# Route 53's limits on one request.
_MOST_VALUES, _MOST_CHARACTERS = 1000, 32000


@dataclass(frozen=True, slots=True)
class Batch:
    zone: ZoneRef | None
    """None for records whose zone has to be created first."""
    stories: tuple[RecordStatus, ...]
    path: str | None = None

    @property
    def request(self) -> dict[str, Any]:
        changes = [{"Action": "CREATE", "ResourceRecordSet": _record_set(story)} for story in self.stories]
        return {
            **({"HostedZoneId": self.zone.id} if self.zone else {}),
            "ChangeBatch": {"Comment": "Restore deleted records", "Changes": changes},
        }

    @property
    def text(self) -> str:
        return json.dumps(self.request, indent=2) + "\n"


def batches_of(incident: Incident, path: str | None = None) -> list[Batch]:
    """One for each zone. A batch is all or nothing, so a record that would be refused is left out."""
    by_zone: dict[tuple[ZoneRef | None, str], list[RecordStatus]] = {}
    for story in (*incident.records, *incident.also_lost):
        if (restoration := story.restoration) and not restoration.obstacle:
            by_zone.setdefault((restoration.zone, (restoration.zone or story.zone).id), []).append(story)
    parts = [(zone, part) for (zone, _), stories in by_zone.items() for part in _within_limits(stories)]
    return [Batch(zone, part, _numbered(path, n)) for n, (zone, part) in enumerate(parts, 1)]


def _within_limits(stories: Iterable[RecordStatus]) -> Iterator[tuple[RecordStatus, ...]]:
    part: list[RecordStatus] = []
    values = characters = 0
    # An alias can be created only after its target.
    for story in sorted(stories, key=lambda story: "AliasTarget" in _record_set(story)):
        texts = [item["Value"] for item in _record_set(story).get("ResourceRecords", ())] or [""]
        values, characters = values + len(texts), characters + sum(map(len, texts))
        if part and (values > _MOST_VALUES or characters > _MOST_CHARACTERS):
            yield tuple(part)
            part, values, characters = [], len(texts), sum(map(len, texts))
        part.append(story)
    yield tuple(part)


def _record_set(story: RecordStatus) -> Mapping[str, Any]:
    assert story.restoration
    return story.restoration.record_set


def _numbered(path: str | None, number: int) -> str | None:
    if path is None or number == 1:
        return path
    file = PurePath(path)
    return str(file.with_name(f"{file.stem}-{number}{file.suffix}"))
