"""Whether ACM can find a validation record in public DNS, as far as the zones that we see can tell."""

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from auditor.model.diff import Values
from auditor.model.keys import RecordKey
from auditor.model.names import suffixes
from auditor.model.presence import Unread
from auditor.model.unknown import UNKNOWN
from auditor.services.acm.certificate import ValidationRecord
from auditor.services.route53.live import Route53
from auditor.services.route53.record import record_from_api
from auditor.services.route53.zone import Zone

RecordsAt = Callable[[str, str], Mapping[RecordKey, Values]]


class Proof(enum.Enum):
    PRESENT = enum.auto()
    MISSING = enum.auto()
    WRONG = enum.auto()
    ONLY_PRIVATE = enum.auto()
    OUT_OF_SIGHT = enum.auto()
    """No zone that we see answers for the name."""


@dataclass(frozen=True, slots=True)
class Sighting:
    proof: Proof
    zone: Zone | None = None
    """The public zone that should hold the record."""
    found: Values | None = None


def look_for(record: ValidationRecord, zones: Iterable[Zone], records_at: RecordsAt) -> Sighting:
    """`zones` are those that could hold the record."""
    by_depth = sorted(zones, key=lambda zone: -len(zone.name))
    answering = [zone for zone in by_depth if not zone.private and not _delegates(zone, record, records_at)]
    found = {zone: _cname(zone, record, records_at) for zone in by_depth}
    if right := [zone for zone in answering if _proves(found[zone], record)]:
        return Sighting(Proof.PRESENT, right[0], found[right[0]])
    home = next(iter(answering), None)
    if home and found[home] is not None:
        return Sighting(Proof.WRONG, home, found[home])
    if any(zone.private and values is not None for zone, values in found.items()):
        return Sighting(Proof.ONLY_PRIVATE, home)
    return Sighting(Proof.MISSING, home) if home else Sighting(Proof.OUT_OF_SIGHT)


def look_up(record: ValidationRecord, route53: Route53) -> Sighting | None:
    """In what is live. None if a zone that could hold it was not read."""
    unread = [route53.zones.unread] if route53.zones.unread else []

    def records_at(zone_id: str, name: str) -> dict[RecordKey, Values]:
        if isinstance(records := route53.records_at(zone_id, name), Unread):
            unread.append(records)
            return {}
        return {key: record_from_api(found) for key, found in records.items()}

    sighting = look_for(record, route53.zones.over(record.name), records_at)
    return None if unread else sighting


def _cname(zone: Zone, record: ValidationRecord, records_at: RecordsAt) -> Values | None:
    return next(
        (values for key, values in records_at(zone.id, record.name).items() if key.type == "CNAME"), None
    )


def _proves(values: Values | None, record: ValidationRecord) -> bool:
    return values is not None and (values["records"] is UNKNOWN or record.value in values["records"])


def _delegates(zone: Zone, record: ValidationRecord, records_at: RecordsAt) -> bool:
    between = (name for name in suffixes(record.name) if len(name) > len(zone.name))
    return any(key.type == "NS" for name in between for key in records_at(zone.id, name))
