"""The record set that puts a lost record back, from the best source there is."""

from collections.abc import Iterator

from auditor.model.incident import Cause, Place, Restoration
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT
from auditor.services.route53.record import ApiRecord, record_from_api, routing
from auditor.why.answers import place_of
from auditor.why.hazards import dangles, looks_deliberate
from auditor.why.record_sets import describe, same_answer, stored_record, validation_record
from auditor.why.scene import Scene


def sources(key: RecordKey, scene: Scene) -> list[tuple[str, ApiRecord]]:
    """Each source that remembers the record, the best first. ACM alone knows what will validate."""
    found = [(name, record) for name, record in _remembered(key, scene) if record]
    if needed := scene.needed.get(key):
        wanted = validation_record(needed)
        found = sorted([*found, ("ACM", wanted)], key=lambda source: not same_answer(source[1], wanted))
    return found


def _remembered(key: RecordKey, scene: Scene) -> Iterator[tuple[str, ApiRecord | None]]:
    trail = scene.trail
    if trail and (deletion := trail.deletion(key)):
        yield "the deletion event", deletion.record(key)
    elif trail and (writes := trail.last_writes(key)):
        yield "its last write in CloudTrail", writes[-1].record(key)
    claims = scene.ownership.claims.owning(key)
    for claim in claims:
        yield claim.stack.name, stored_record(claim.instance, key)
    for version, instance in () if claims else scene.ownership.held_before(key):
        yield version.name, stored_record(instance, key)
        break
    if scene.older:
        yield scene.older.name, scene.older.records.get(key)
    yield "the name servers of the zone below", scene.undelegated.get(key)


def restoration_of(key: RecordKey, scene: Scene, cause: Cause | None) -> Restoration | None:
    if not (found := sources(key, scene)):
        return None
    (source, record), *others = found
    if agreeing := [*dict.fromkeys(name for name, other in others if same_answer(record, other))]:
        source += f", and {' and '.join(agreeing)} {'agrees' if len(agreeing) == 1 else 'agree'}"
    zone = _home(key, scene)
    if zone and (alias := record.get("AliasTarget", {})).get("HostedZoneId") == key.zone_id:
        record = {**record, "AliasTarget": alias | {"HostedZoneId": zone.id}}
    warnings = [
        *(
            f"{name} has other values for {key}: {describe(other)}."
            for name, other in others
            if not same_answer(record, other)
        ),
        *looks_deliberate(key, record, scene, cause),
        *dangles(key, record, scene),
    ]
    if zone and zone.id != key.zone_id:
        warnings.append(f"{key} goes into {zone}, which has the name of its deleted zone.")
    return Restoration(
        record_set=record,
        source=source,
        zone=zone,
        obstacle=_obstacle(RecordKey(zone.id, key.name, key.type, key.set_id), record, scene)
        if zone
        else None,
        warnings=tuple(warnings),
    )


def _home(key: RecordKey, scene: Scene) -> Place | None:
    place = scene.place(key.zone_id)
    if not place.deleted:
        return place
    successors = scene.cloud.route53.zones.named(place.name or "")
    return place_of(successors[0]) if len(successors) == 1 else None


def rival(key: RecordKey, record: ApiRecord, scene: Scene) -> RecordKey | None:
    """A live record of the zone that this one cannot stand beside."""
    policy = routing(record_from_api(record))
    for other, theirs in scene.at(key.name).items():
        if other.zone_id != key.zone_id:
            continue
        if other.type != key.type and "CNAME" in (other.type, key.type):
            return other
        if other.type == key.type and (other == key or routing(record_from_api(theirs)) != policy):
            return other
    return None


def _obstacle(key: RecordKey, record: ApiRecord, scene: Scene) -> str | None:
    if other := rival(key, record, scene):
        return f"Route 53 will refuse it while {other} is there."
    if (check := record.get("HealthCheckId")) and scene.cloud.route53.health_check(check) is ABSENT:
        return f"Its health check {check} no longer exists: give it another, or take HealthCheckId out."
    return None
