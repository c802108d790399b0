"""Put together what is known of one record set."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from auditor.model.incident import Status, Step, Story
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT, Unread
from auditor.report.words import moment
from auditor.services.route53.record import ApiRecord
from auditor.why.case import Case
from auditor.why.cause import cause_of
from auditor.why.events import WRITE_COMMENT
from auditor.why.impact import effects_of
from auditor.why.record_sets import describe, same_data, stored_record, validation_record
from auditor.why.restoration import restoration_of, rival, sources
from auditor.why.scene import Scene
from auditor.why.trail import Trail

TRAIL_MEMORY = timedelta(days=90)
_LAG = "Events take some minutes to arrive: if it has only just gone, ask again shortly."
_STEPS_TOLD = 8
_DATA = ("records", "alias")


def story_of(key: RecordKey, scene: Scene) -> Story:
    record = scene.record(key)
    story = Story(
        key=key,
        zone=scene.place(key.zone_id),
        status=Status.UNKNOWN,
        value=None,
        role=None if key.name == scene.name else scene.role_of(key),
        owners=scene.ownership.owners(key),
        timeline=tuple(_timeline(key, scene.trail))[-_STEPS_TOLD:] if scene.trail else (),
    )
    if isinstance(record, Unread):
        unread = "Its zone could not be read."
        return replace(story, deleted_unknown=unread, restore_unavailable=unread)
    return _lost(story, scene) if record is ABSENT else _live(story, record, scene)


def _live(story: Story, record: ApiRecord, scene: Scene) -> Story:
    expected = _expected_instead(story.key, record, scene)
    return replace(
        story,
        status=Status.CHANGED if expected else Status.PRESENT,
        value=describe(record),
        expected=expected,
        affects=effects_of(story.key, scene) if expected else (),
        deleted_unknown="It is not deleted.",
        restore_unavailable="It exists, and a restoration never overwrites.",
    )


def _expected_instead(key: RecordKey, record: ApiRecord, scene: Scene) -> str | None:
    if needed := scene.needed.get(key):
        return f"{describe(validation_record(needed))}, says ACM"
    claims = scene.ownership.claims.owning(key)
    if any(claim.stack.ignores(claim.instance.address, (name,)) for claim in claims for name in _DATA):
        return None
    stored = [(claim, found) for claim in claims if (found := stored_record(claim.instance, key))]
    if stored and not any(same_data(record, found) for _, found in stored):
        return f"{describe(stored[0][1])}, says {stored[0][0].stack.name}"
    return None


def _lost(story: Story, scene: Scene) -> Story:
    key, trail = story.key, scene.trail
    deletion = trail.deletion(key) if trail else None
    last = next((record for _, record in sources(key, scene)), None)
    story = replace(
        story,
        value=describe(last) if last else None,
        deleted=deletion.act if deletion else None,
        deleted_unknown=None if deletion else _why_no_deletion(key, scene),
    )
    if last and (successor := successor_of(key, last, scene)):
        return replace(story, status=Status.REPLACED, restore_unavailable=f"{successor} has taken its place.")
    cause = cause_of(Case(key, scene, trail)) if trail else None
    restoration = restoration_of(key, scene, cause)
    unavailable = None
    if restoration is None:
        unavailable = (
            "No event, state or snapshot that was read holds its values. Try --earlier-snapshot FILE."
        )
    elif restoration.zone is None:
        unavailable = "Its zone is gone. Create the zone again first."
    return replace(
        story,
        status=Status.MISSING,
        cause=cause,
        affects=effects_of(key, scene),
        restoration=restoration,
        restore_unavailable=unavailable,
        negative_ttl=scene.cloud.route53.negative_ttl(key.zone_id),
    )


def successor_of(key: RecordKey, record: ApiRecord, scene: Scene) -> RecordKey | None:
    """What stands in for a record that nothing wants: another type or policy, or the same in another zone."""
    if scene.is_wanted(key):
        return None
    private = scene.place(key.zone_id).private
    moved = (
        other
        for other in scene.at(key.name)
        if (other.type, other.set_id) == (key.type, key.set_id)
        and scene.place(other.zone_id).private == bool(private)
    )
    return rival(key, record, scene) or next(moved, None) or _swapped_for(key, scene)


def _swapped_for(key: RecordKey, scene: Scene) -> RecordKey | None:
    """A new type or set identifier takes a DELETE and a CREATE in one batch."""
    deletion = scene.trail.deletion(key) if scene.trail else None
    for other, change in deletion.outcome.items() if deletion else ():
        is_update = other.type == key.type or (deletion and deletion.comment == WRITE_COMMENT)
        if change.action == "CREATE" and other.name == key.name and is_update:
            return other
    return None


def _why_no_deletion(key: RecordKey, scene: Scene) -> str:
    if scene.trail is None:
        return "CloudTrail is still being searched."
    if scene.trail.last_writes(key):
        return f"The last event in CloudTrail is a write, so the deletion is not there yet. {_LAG}"
    return searched(scene.trail, scene)


def searched(trail: Trail, scene: Scene) -> str:
    """Why a search found no deletion."""
    if trail.unread or trail.reached is None:
        return "CloudTrail could not be read."
    if scene.cloud.live.now - trail.reached < TRAIL_MEMORY - timedelta(hours=1):
        return f"CloudTrail has no deletion since {moment(trail.reached)}; --since 90d looks further. {_LAG}"
    return (
        "CloudTrail has no deletion in the 90 days that it keeps. An older one is only in a trail's own log "
        f"files or in CloudTrail Lake. {_LAG}"
    )


def _timeline(key: RecordKey, trail: Trail) -> Iterator[Step]:
    before: ApiRecord | None = None
    for event in trail.about(key):
        record = event.record(key)
        if event.error:
            yield Step(action="refused", value=f"{event.outcome[key].action}: {event.error}", act=event.act)
        elif event.deletes(key):
            yield Step(action="deleted", value=describe(record), act=event.act)
            before = None
        else:
            again = before is not None and describe(before) == describe(record)
            action = "written again" if again else "changed" if before else "written"
            yield Step(action=action, value=describe(record), act=event.act)
            before = record
