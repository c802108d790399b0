"""An incident as JSON."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from auditor.model.incident import INCIDENT_SCHEMA, Incident, RecordCondition, RecordStatus
from auditor.report.why_batches import Batch
from auditor.version import __version__

_LIVE = {
    RecordCondition.PRESENT: True,
    RecordCondition.CHANGED: True,
    RecordCondition.MISSING: False,
    RecordCondition.REPLACED: False,
}


def render(incident: Incident, batches: Sequence[Batch]) -> str:
    document = {
        "schema": INCIDENT_SCHEMA,
        "tfaudit_version": __version__,
        "complete": incident.complete,
        "name": incident.name,
        "type": incident.type,
        "time": incident.time,
        "health": incident.health,
        "records": [_record(story) for story in incident.records],
        "also_lost": [_record(story) for story in incident.also_lost],
        "restore_files": [batch.path for batch in batches if batch.path],
        "answers": incident.answers,
        "dead_ends": incident.dead_ends,
        "suggestions": incident.suggestions,
        "resolutions": incident.resolutions,
        "states": incident.states,
        "owners_taken": incident.owners_taken,
        "accounts": incident.accounts,
        "notes": incident.notes,
        "errors": incident.errors,
    }
    return json.dumps(msgspec.to_builtins(document), indent=2) + "\n"


def _record(story: RecordStatus) -> dict[str, Any]:
    cause, restoration = story.cause, story.restoration
    warnings = (restoration.obstacle, *restoration.warnings) if restoration else ()
    return {
        "object": str(story.key),
        "live": _LIVE.get(story.status),
        "status": story.status,
        "zone": story.zone,
        "value": story.value,
        "role": story.role,
        "expected": story.expected,
        "owners": story.owners,
        "deleted": story.deleted,
        "deleted_unknown": story.deleted_unknown,
        "timeline": [
            {"action": step.action, "value": step.value, **msgspec.to_builtins(step.call)}
            for step in story.timeline
        ],
        "cause": cause.summary if cause else None,
        "diagnosis": cause,
        "affects": story.affects,
        "restore": Batch(restoration.zone, (story,)).request if restoration and restoration.zone else None,
        "restore_source": restoration.source if restoration else None,
        "restore_unavailable": story.restore_unavailable,
        "warnings": list(filter(None, warnings)),
    }
