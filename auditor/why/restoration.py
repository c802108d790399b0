"""The record set that puts a lost record back, from the best source there is."""

from collections.abc import Iterator

from auditor.model.incident import Cause, Restoration, ZoneRef
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT
from auditor.services.route53.record import ApiRecord, record_from_api, routing
from auditor.why.context import WhyContext
from auditor.why.record_sets import describe, same_answer, stored_record, validation_record
from auditor.why.restore_warnings import dangles, looks_deliberate
from auditor.why.route53_answers import place_of


def sources(key: RecordKey, context: WhyContext) -> list[tuple[str, ApiRecord]]:
    """Each source that remembers the record, the best first. ACM alone knows what will validate."""
    found = [(name, record) for name, record in _remembered(key, context) if record]
    if needed := context.needed.get(key):
        wanted = validation_record(needed)
        found = sorted([*found, ("ACM", wanted)], key=lambda source: not same_answer(source[1], wanted))
    return found


def _remembered(key: RecordKey, context: WhyContext) -> Iterator[tuple[str, ApiRecord | None]]:
    trail = context.trail
    if trail and (deletion := trail.deletion(key)):
        yield "the deletion event", deletion.record(key)
    elif trail and (writes := trail.last_writes(key)):
        yield "its last write in CloudTrail", writes[-1].record(key)
    claims = context.ownership.claims.owning(key)
    for claim in claims:
        yield claim.stack.name, stored_record(claim.instance, key)
    for version, instance in () if claims else context.ownership.held_before(key):
        yield version.name, stored_record(instance, key)
        break
    if context.older:
        yield context.older.name, context.older.records.get(key)
    yield "the name servers of the zone below", context.undelegated.get(key)


def restoration_of(key: RecordKey, context: WhyContext, cause: Cause | None) -> Restoration | None:
    if not (found := sources(key, context)):
        return None
    (source, record), *others = found
    if agreeing := [*dict.fromkeys(name for name, other in others if same_answer(record, other))]:
        source += f", and {' and '.join(agreeing)} {'agrees' if len(agreeing) == 1 else 'agree'}"
    zone = _home(key, context)
    if zone and (alias := record.get("AliasTarget", {})).get("HostedZoneId") == key.zone_id:
        record = {**record, "AliasTarget": alias | {"HostedZoneId": zone.id}}
    warnings = [
        *(
            f"{name} has other values for {key}: {describe(other)}."
            for name, other in others
            if not same_answer(record, other)
        ),
        *looks_deliberate(key, record, context, cause),
        *dangles(key, record, context),
    ]
    if zone and zone.id != key.zone_id:
        warnings.append(f"{key} goes into {zone}, which has the name of its deleted zone.")
    return Restoration(
        record_set=record,
        source=source,
        zone=zone,
        obstacle=_obstacle(RecordKey(zone.id, key.name, key.type, key.set_id), record, context)
        if zone
        else None,
        warnings=tuple(warnings),
    )


def _home(key: RecordKey, context: WhyContext) -> ZoneRef | None:
    place = context.place(key.zone_id)
    if not place.deleted:
        return place
    successors = context.cloud.route53.zones.named(place.name or "")
    return place_of(successors[0]) if len(successors) == 1 else None


def rival(key: RecordKey, record: ApiRecord, context: WhyContext) -> RecordKey | None:
    """A live record of the zone that this one cannot stand beside."""
    policy = routing(record_from_api(record))
    for other, theirs in context.at(key.name).items():
        if other.zone_id != key.zone_id:
            continue
        if other.type != key.type and "CNAME" in (other.type, key.type):
            return other
        if other.type == key.type and (other == key or routing(record_from_api(theirs)) != policy):
            return other
    return None


def _obstacle(key: RecordKey, record: ApiRecord, context: WhyContext) -> str | None:
    if other := rival(key, record, context):
        return f"Route 53 will refuse it while {other} is there."
    if (check := record.get("HealthCheckId")) and context.cloud.route53.health_check(check) is ABSENT:
        return f"Its health check {check} no longer exists: give it another, or take HealthCheckId out."
    return None
