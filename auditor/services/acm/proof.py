"""Whether ACM can find a validation record in public DNS, as far as the zones that we see can tell."""

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from auditor.model.diff import Values
from auditor.model.keys import RecordKey
from auditor.model.names import suffixes
from auditor.model.presence import Unread
from auditor.model.unknown import UNKNOWN
from auditor.services.acm.certificate import ValidationRecord, is_validation_target
from auditor.services.fetch_request import FetchRequest
from auditor.services.route53.live import Route53
from auditor.services.route53.zone import Zone

RecordsAt = Callable[[str, str], Mapping[RecordKey, Values]]
ZonesOver = Callable[[str], Iterable[Zone]]

LONGEST_CHAIN = 5
"""ACM follows this many CNAMEs."""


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
    via: tuple[str, ...] = ()
    """The names that its CNAME leads through, where it does not name ACM's value at once."""


def look_for(
    record: ValidationRecord,
    zones: Iterable[Zone],
    records_at: RecordsAt,
    zones_over: ZonesOver = lambda _name: (),
) -> Sighting:
    """`zones` are those that could hold the record, and `zones_over` those for a name that it leads to."""
    first = sighting = _look_at(record.name, record.value, zones, records_at)
    via: list[str] = []
    while sighting.proof is Proof.WRONG and len(via) < LONGEST_CHAIN - 1:
        assert sighting.found is not None
        target = min(sighting.found["records"], default=None)
        if target is None or is_validation_target(target):
            break
        via.append(target)
        sighting = _look_at(target, record.value, zones_over(target), records_at)
    if not via:
        return first
    leads_on = sighting.proof in (Proof.PRESENT, Proof.OUT_OF_SIGHT)
    return replace(first, proof=sighting.proof if leads_on else Proof.WRONG, via=tuple(via))


def look_up(record: ValidationRecord, route53: Route53) -> Sighting | None:
    """In what is live. None if a zone that could hold it was not read."""
    unread = [route53.zones.unread] if route53.zones.unread else []

    def records_at(zone_id: str, name: str) -> Mapping[RecordKey, Values]:
        records = route53.values_at(zone_id, name)
        if isinstance(records, Unread):
            unread.append(records)
            return {}
        return records

    sighting = look_for(record, route53.zones.over(record.name), records_at, route53.zones_read_for)
    return None if unread else sighting


def was_proof(record: ValidationRecord, values: Values, route53: Route53) -> bool:
    """Whether a live CNAME at the record's name proves it, by its own value or through a chain."""
    if _proves(values, record.value):
        return True
    sighting = look_up(record, route53)
    return bool(sighting and sighting.via and sighting.proof in (Proof.PRESENT, Proof.OUT_OF_SIGHT))


def want_proof(record: ValidationRecord, route53: Route53, wants: FetchRequest) -> None:
    """Ask for a validation record, and for each further link of its chain that has come to light."""
    wants.names_anywhere.add(record.name)
    sighting = look_up(record, route53)
    if sighting and sighting.via:
        wants.optional.names_anywhere.update(sighting.via)


def _look_at(name: str, value: str, zones: Iterable[Zone], records_at: RecordsAt) -> Sighting:
    by_depth = sorted(zones, key=lambda zone: -len(zone.name))
    answering = [zone for zone in by_depth if not zone.private and not delegates(zone, name, records_at)]
    found = {zone: _cname(zone, name, records_at) for zone in by_depth}
    for zone in answering:
        if _proves(found[zone], value):
            return Sighting(Proof.PRESENT, zone, found[zone])
    home = next(iter(answering), None)
    if home and found[home] is not None:
        return Sighting(Proof.WRONG, home, found[home])
    if any(zone.private and values is not None for zone, values in found.items()):
        return Sighting(Proof.ONLY_PRIVATE, home)
    return Sighting(Proof.MISSING, home) if home else Sighting(Proof.OUT_OF_SIGHT)


def _cname(zone: Zone, name: str, records_at: RecordsAt) -> Values | None:
    return next((values for key, values in records_at(zone.id, name).items() if key.type == "CNAME"), None)


def _proves(values: Values | None, value: str) -> bool:
    """ACM takes the value without its underscore too, since some DNS hosts refuse one."""
    if values is None:
        return False
    return values["records"] is UNKNOWN or not {value, value.removeprefix("_")}.isdisjoint(values["records"])


def delegates(zone: Zone, name: str, records_at: RecordsAt) -> bool:
    """Whether the zone hands the name to another's servers."""
    between = (above for above in suffixes(name) if len(above) > len(zone.name))
    return any(key.type == "NS" for above in between for key in records_at(zone.id, above))
