"""Put together what is known of one record set."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from auditor.model.incident import CauseStep, RecordCondition, RecordStatus
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT, Unread
from auditor.model.words import moment
from auditor.services.route53.record import ApiRecord
from auditor.why.cause import cause_of
from auditor.why.cloudtrail.events import WRITE_COMMENT
from auditor.why.cloudtrail.history import TRAIL_MEMORY, Trail
from auditor.why.context import WhyContext
from auditor.why.evidence import RecordEvidence
from auditor.why.impact import effects_of
from auditor.why.record_sets import describe, same_data, stored_record, validation_record
from auditor.why.restoration import restoration_of, rival, sources

_LAG = "Events take some minutes to arrive: if it has only just gone, ask again shortly."
_STEPS_TOLD = 8
_DATA = ("records", "alias")


def story_of(key: RecordKey, context: WhyContext) -> RecordStatus:
    record = context.record(key)
    story = RecordStatus(
        key=key,
        zone=context.place(key.zone_id),
        status=RecordCondition.UNKNOWN,
        value=None,
        role=None if key.name == context.name else context.role_of(key),
        owners=context.ownership.owners(key),
        timeline=tuple(_timeline(key, context.trail))[-_STEPS_TOLD:] if context.trail else (),
    )
    if isinstance(record, Unread):
        unread = "Its zone could not be read."
        return replace(story, deleted_unknown=unread, restore_unavailable=unread)
    return _lost(story, context) if record is ABSENT else _live(story, record, context)


def _live(story: RecordStatus, record: ApiRecord, context: WhyContext) -> RecordStatus:
    expected = _expected_instead(story.key, record, context)
    return replace(
        story,
        status=RecordCondition.CHANGED if expected else RecordCondition.PRESENT,
        value=describe(record),
        expected=expected,
        affects=effects_of(story.key, context) if expected else (),
        deleted_unknown="It is not deleted.",
        restore_unavailable="It exists, and a restoration never overwrites.",
    )


def _expected_instead(key: RecordKey, record: ApiRecord, context: WhyContext) -> str | None:
    if needed := context.needed.get(key):
        return f"{describe(validation_record(needed))}, says ACM"
    claims = context.ownership.claims.owning(key)
    if any(claim.stack.ignores(claim.instance.address, (name,)) for claim in claims for name in _DATA):
        return None
    stored = [(claim, found) for claim in claims if (found := stored_record(claim.instance, key))]
    if stored and not any(same_data(record, found) for _, found in stored):
        return f"{describe(stored[0][1])}, says {stored[0][0].stack.name}"
    return None


def _lost(story: RecordStatus, context: WhyContext) -> RecordStatus:
    key, trail = story.key, context.trail
    deletion = trail.deletion(key) if trail else None
    last = next((record for _, record in sources(key, context)), None)
    story = replace(
        story,
        value=describe(last) if last else None,
        deleted=deletion.call if deletion else None,
        deleted_unknown=None if deletion else _why_no_deletion(key, context),
    )
    if last and (successor := successor_of(key, last, context)):
        return replace(
            story, status=RecordCondition.REPLACED, restore_unavailable=f"{successor} has taken its place."
        )
    cause = cause_of(RecordEvidence(key, context, trail)) if trail else None
    restoration = restoration_of(key, context, cause)
    unavailable = None
    if restoration is None:
        unavailable = (
            "No event, state or snapshot that was read holds its values. Try --earlier-snapshot FILE."
        )
    elif restoration.zone is None:
        unavailable = "Its zone is gone. Create the zone again first."
    return replace(
        story,
        status=RecordCondition.MISSING,
        cause=cause,
        affects=effects_of(key, context),
        restoration=restoration,
        restore_unavailable=unavailable,
        negative_ttl=context.cloud.route53.negative_ttl(key.zone_id),
    )


def successor_of(key: RecordKey, record: ApiRecord, context: WhyContext) -> RecordKey | None:
    """What stands in for a record that nothing wants: another type or policy, or the same in another zone."""
    if context.is_wanted(key):
        return None
    private = context.place(key.zone_id).private
    moved = (
        other
        for other in context.at(key.name)
        if (other.type, other.set_id) == (key.type, key.set_id)
        and context.place(other.zone_id).private == bool(private)
    )
    return rival(key, record, context) or next(moved, None) or _swapped_for(key, context)


def _swapped_for(key: RecordKey, context: WhyContext) -> RecordKey | None:
    """A new type or set identifier takes a DELETE and a CREATE in one batch."""
    deletion = context.trail.deletion(key) if context.trail else None
    for other, change in deletion.outcome.items() if deletion else ():
        is_update = other.type == key.type or (deletion and deletion.comment == WRITE_COMMENT)
        if change.action == "CREATE" and other.name == key.name and is_update:
            return other
    return None


def _why_no_deletion(key: RecordKey, context: WhyContext) -> str:
    if context.trail is None:
        return "CloudTrail is still being searched."
    if context.trail.last_writes(key):
        return f"The last event in CloudTrail is a write, so the deletion is not there yet. {_LAG}"
    return searched(context.trail, context)


def searched(trail: Trail, context: WhyContext) -> str:
    """Why a search found no deletion."""
    if trail.unread or trail.reached is None:
        return "CloudTrail could not be read."
    if context.cloud.live.now - trail.reached < TRAIL_MEMORY - timedelta(hours=1):
        return f"CloudTrail has no deletion since {moment(trail.reached)}; --since 90d looks further. {_LAG}"
    return (
        "CloudTrail has no deletion in the 90 days that it keeps. An older one is only in a trail's own log "
        f"files or in CloudTrail Lake. {_LAG}"
    )


def _timeline(key: RecordKey, trail: Trail) -> Iterator[CauseStep]:
    before: ApiRecord | None = None
    for event in trail.about(key):
        record = event.record(key)
        if event.error:
            yield CauseStep(
                action="refused", value=f"{event.outcome[key].action}: {event.error}", call=event.call
            )
        elif event.deletes(key):
            yield CauseStep(action="deleted", value=describe(record), call=event.call)
            before = None
        else:
            again = before is not None and describe(before) == describe(record)
            action = "written again" if again else "changed" if before else "written"
            yield CauseStep(action=action, value=describe(record), call=event.call)
            before = record
