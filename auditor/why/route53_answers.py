"""What Route 53 answers for a name: its records, a wildcard, a delegation, or nothing."""

from collections.abc import Iterator

from auditor.model.incident import Answer, ZoneRef
from auditor.model.keys import RecordKey
from auditor.model.names import is_under, suffixes
from auditor.model.presence import Unread
from auditor.services.route53.live import Records, Route53
from auditor.services.route53.record import ApiRecord
from auditor.services.route53.zone import Zone
from auditor.why.record_sets import describe

RECORDS, WILDCARD, DELEGATION, NOTHING, UNREAD = "records", "wildcard", "delegation", "nothing", "unread"


def place_of(zone: Zone) -> ZoneRef:
    return ZoneRef(id=zone.id, name=zone.name, private=zone.private, account=zone.account)


def answers_for(name: str, kind: str | None, route53: Route53) -> Iterator[Answer]:
    """From the public zones that queries reach, and from each private zone, whose VPCs may differ."""
    zones = list(route53.zones.over(name))
    public = _reached([zone for zone in zones if not zone.private], name, route53)
    for zone in (*public, *(zone for zone in zones if zone.private)):
        answer, summary = _answer(zone, name, kind, route53)
        if hidden := [] if zone.private or answer == RECORDS else _hidden(name, zones, public, route53):
            summary += (
                f" The record in zone {place_of(hidden[0])} is not used: queries do not reach that zone."
            )
        yield Answer(zone=place_of(zone), kind=answer, summary=summary)


def is_unanswered(name: str, kind: str | None, route53: Route53) -> bool:
    return {answer.kind for answer in answers_for(name, kind, route53)} == {NOTHING}


def missing_delegations(name: str, route53: Route53) -> dict[RecordKey, ApiRecord]:
    """The NS record that the answering zone lacks, if the name is in a zone below it."""
    zones = list(route53.zones.over(name))
    reached = _reached([zone for zone in zones if not zone.private], name, route53)
    hidden = _hidden(name, zones, reached, route53)
    if len(reached) != 1 or not hidden or len(hidden[0].name) <= len(reached[0].name):
        return {}
    child = next(zone for zone in zones[::-1] if not zone.private and len(zone.name) > len(reached[0].name))
    apex = route53.records_at(child.id, child.name)
    servers = apex.get(RecordKey(child.id, child.name, "NS")) if isinstance(apex, dict) else None
    return {RecordKey(reached[0].id, child.name, "NS"): servers} if servers else {}


def name_servers(zone: Zone, name: str, route53: Route53) -> frozenset[str]:
    found = route53.record(RecordKey(zone.id, name, "NS"))
    return found["records"] if isinstance(found, dict) else frozenset()


def _reached(public: list[Zone], name: str, route53: Route53) -> list[Zone]:
    """Down from the widest zone, along each delegation that leads to the servers of another."""
    reached = [zone for zone in public if zone.name == public[-1].name]
    while True:
        cuts = [
            (cut, name_servers(zone, cut, route53)) for zone in reached if (cut := _cut(zone, name, route53))
        ]
        below = [
            zone
            for zone in public
            if any(zone.name == cut and servers & name_servers(zone, cut, route53) for cut, servers in cuts)
        ]
        if not below:
            return reached
        reached = below


def _cut(zone: Zone, name: str, route53: Route53) -> str | None:
    between = [above for above in suffixes(name) if len(above) > len(zone.name)]
    return next((above for above in reversed(between) if name_servers(zone, above, route53)), None)


def _hidden(name: str, zones: list[Zone], reached: list[Zone], route53: Route53) -> list[Zone]:
    unreached = (zone for zone in zones if not zone.private and zone not in reached)
    return [zone for zone in unreached if isinstance(at := route53.records_at(zone.id, name), dict) and at]


def _answer(zone: Zone, name: str, kind: str | None, route53: Route53) -> tuple[str, str]:
    records = route53.records_at(zone.id, name)
    if isinstance(records, Unread):
        return UNREAD, "The zone could not be read."
    if (cut := _cut(zone, name, route53)) and not (cut == name and kind in ("NS", "DS")):
        servers = ", ".join(sorted(name_servers(zone, cut, route53)))
        return DELEGATION, f"{cut} is delegated to {servers}, which serve no zone that we can see."
    if _of_type(records, kind):
        return RECORDS, f"It has {', '.join(sorted({key.type for key in records}))}."
    if records:
        return (
            NOTHING,
            f"It has only {', '.join(sorted({key.type for key in records}))}, so no wildcard applies.",
        )
    for key, record in _of_type(_wildcard(zone, name, route53), kind).items():
        return WILDCARD, f"The wildcard {key} answers in its place: {describe(record)}."
    return NOTHING, f"{name} has no record, and no wildcard answers in its place."


def _of_type(records: Records, kind: str | None) -> Records:
    return {key: record for key, record in records.items() if kind is None or key.type in (kind, "CNAME")}


def _wildcard(zone: Zone, name: str, route53: Route53) -> Records:
    """Only the one under the closest name that exists applies, and a name exists if any is below it."""
    names = {key.name for key, _ in route53.records_seen() if key.zone_id == zone.id}
    closest = next((above for above in suffixes(name) if any(is_under(n, above) for n in names)), zone.name)
    records = {} if closest == name else route53.records_at(zone.id, f"*.{closest}")
    return {} if isinstance(records, Unread) else records


def answering(zone: Zone, name: str, route53: Route53) -> Records:
    """The records that the zone answers the name with: its own, or else a wildcard's."""
    records = route53.records_at(zone.id, name)
    return records if isinstance(records, dict) and records else _wildcard(zone, name, route53)
