"""An incident as text that can be pasted into a channel: the verdict, the way back, then who and why."""

import json
import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from auditor.model.incident import ApiCall, CauseStep, Health, Incident, RecordCondition, RecordStatus
from auditor.model.words import count, some_of
from auditor.report.terminal import Style, Terminal
from auditor.report.why_batches import Batch

_COMMAND = "aws route53 change-resource-record-sets"
_MOST_INLINE = 3
_MOST_LISTED = 10
_UNITS = {"day": 86400, "hour": 3600, "minute": 60}
_BROKEN = (RecordCondition.MISSING, RecordCondition.CHANGED)

Lines = Iterator[str]


def render(incident: Incident, batches: Sequence[Batch], terminal: Terminal) -> str:
    broken = [story for story in incident.records if story.status in _BROKEN]
    sections = [
        *(_loss(story, incident, terminal) for story in broken),
        _now(incident, terminal, with_verdict=not broken),
        _also_lost(incident, terminal),
        _put_back(incident, batches, terminal),
        *(part(story, broken, terminal) for story in _distinct(broken) for part in (_who, _why)),
        _breaks(incident, terminal),
        _footer(incident, terminal),
    ]
    return "\n\n".join(filter(None, ("\n".join(section) for section in sections))) + "\n"


def _second(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _span(span: timedelta) -> str:
    seconds = int(span.total_seconds())
    unit, size = next(((unit, size) for unit, size in _UNITS.items() if seconds >= 2 * size), ("second", 1))
    return count(seconds // size, unit)


def _loss(story: RecordStatus, incident: Incident, terminal: Terminal) -> Lines:
    if story.status is RecordCondition.CHANGED:
        verdict, facts = f"CHANGED: {story.key} has other values than it should.", [("Is", story.value)]
    elif call := story.deleted:
        how = "by Terraform" if call.terraform else f"with {call.client}"
        verdict = f"MISSING: {story.key} was deleted {how} at {_second(call.time)} UTC."
        facts = [("Was", story.value)]
    else:
        verdict, facts = f"MISSING: {story.key} is not in Route 53.", [("Was", story.value)]
    facts += [("Should be", story.expected), ("Role", story.role)]
    facts += [("Zone", str(story.zone)), ("Owner", _owners(story, incident))]
    if story.status is RecordCondition.CHANGED:
        facts.append(("Next", "Correct it through its owner, or by hand: a restoration never overwrites."))
    if _fits_one_line(incident):
        facts.append(("Now", incident.answers[0].summary))
    yield from terminal.wrap(verdict, style="red")
    yield from terminal.facts([(label, value) for label, value in facts if value])


def _fits_one_line(incident: Incident) -> bool:
    """Whether what is there now needs no section: one record is gone from the only zone."""
    zones = [answer.zone for answer in incident.answers]
    alone = [(story.zone, story.status) for story in incident.records] == [(*zones, RecordCondition.MISSING)]
    return alone and not (incident.resolutions or incident.suggestions or incident.dead_ends)


def _owners(story: RecordStatus, incident: Incident) -> str:
    if story.owners:
        return some_of([str(owner) for owner in story.owners], _MOST_LISTED)
    informed = incident.states or incident.owners_taken
    return "none in the states that were read" if informed else "not known: no state was given"


def _verdict(incident: Incident) -> tuple[str, Style]:
    """For a name with no record that is known to be lost."""
    asked = " ".join(filter(None, (incident.name, incident.type)))
    holding = [answer.zone for answer in incident.answers if answer.kind == "records"]
    how = "has no record of its own, and a wildcard answers"
    if holding:
        how = "is in Route 53" + (", in private DNS only" if all(zone.private for zone in holding) else "")
    if incident.health is Health.HEALTHY:
        return (
            (f"SO FAR: {asked} {how}.", "yellow") if incident.searching else (f"OK: {asked} {how}.", "green")
        )
    if incident.health is Health.UNKNOWN and holding:
        return f"CANNOT TELL: {asked} {how}, but not everything could be checked.", "yellow"
    if incident.health is Health.UNKNOWN:
        return f"CANNOT TELL: what answers for {asked} is out of sight.", "yellow"
    if incident.dead_ends:
        return f"DANGLING: {asked} leads to {' and '.join(incident.dead_ends)}, which has no record.", "red"
    if any(story.status is RecordCondition.PRESENT for story in incident.records):
        return f"NOT SERVED: {asked} is in Route 53, but DNS does not answer with it.", "red"
    unknown = "" if incident.records or incident.searching else ", and nothing that was read says it had one"
    return f"NOT FOUND: {asked} has no record{unknown}.", "red"


def _now(incident: Incident, terminal: Terminal, with_verdict: bool) -> Lines:
    if _fits_one_line(incident):
        return
    verdict, style = _verdict(incident) if with_verdict else (f"At {incident.name} now", "bold")
    yield from terminal.wrap(verdict, style=style)
    if incident.suggestions:
        yield from terminal.wrap(f"Did you mean {' or '.join(incident.suggestions)}?", "  ", "bold")
    rest = [story for story in incident.records if story.status not in _BROKEN]
    answers = {answer.zone: answer for answer in incident.answers}
    for zone in dict.fromkeys((*answers, *(story.zone for story in rest))):
        yield from terminal.wrap(f"Zone {zone}", "  ")
        stories = [story for story in rest if story.zone == zone]
        for story in stories:
            yield from terminal.wrap(_record_line(story), "    ")
        if (answer := answers.get(zone)) and (answer.kind != "records" or not stories):
            yield from terminal.wrap(answer.summary, "    ")
    if not answers:
        yield from terminal.wrap("No zone that we can see could hold it.", "  ")
    for each in incident.resolutions:
        remark = {True: " (as in Route 53)", False: " (NOT as in Route 53)", None: ""}[each.agrees]
        yield from terminal.wrap(f"In DNS, {each.server} gives for {each.type}: {each.answer}{remark}", "  ")


def _record_line(story: RecordStatus) -> str:
    label = f"{story.key.type} {story.key.set_id}".strip()
    owners = f" Owner: {some_of([str(owner) for owner in story.owners], 3)}." if story.owners else ""
    if story.status is RecordCondition.UNKNOWN:
        return f"{label}: not read.{owners}"
    if story.status is RecordCondition.REPLACED:
        when = f" at {_second(story.deleted.time)} UTC by {story.deleted.by}" if story.deleted else ""
        return f"{label}: was {story.value}, deleted{when}. {story.restore_unavailable}"
    last = next((step.call for step in reversed(story.timeline) if step.action != "refused"), None)
    written = f" Last written at {_second(last.time)} UTC by {last.by}." if last else ""
    return f"{label}: {story.value}.{owners}{written}"


def _also_lost(incident: Incident, terminal: Terminal) -> Lines:
    if lost := incident.also_lost:
        yield terminal.paint(f"Also lost: {count(len(lost), 'record')}, seemingly in the same run", "red")
        for story in lost[:_MOST_LISTED]:
            claimed = f" Still claimed by {story.owners[0]}." if story.owners else ""
            yield from terminal.wrap(f"{story.key}: was {story.value}.{claimed}", "  ")
        if more := lost[_MOST_LISTED:]:
            yield f"  and {len(more):,} more, which --format json lists."


def _put_back(incident: Incident, batches: Sequence[Batch], terminal: Terminal) -> Lines:
    missing = [
        story for story in (*incident.records, *incident.also_lost) if story.status is RecordCondition.MISSING
    ]
    if not missing:
        return
    yield terminal.paint("Put it back (CREATE cannot overwrite a newer record)", "bold")
    warnings = [warning for story in missing if story.restoration for warning in story.restoration.warnings]
    for warning in warnings[:_MOST_LISTED]:
        yield from terminal.wrap(warning, "  WARNING  ", "yellow")
    if more := warnings[_MOST_LISTED:]:
        yield f"  WARNING  {len(more):,} more, which --format json lists."
    for story in missing:
        if reason := story.restoration.obstacle if story.restoration else story.restore_unavailable:
            yield from terminal.wrap(f"{story.key} is left out. {reason}", "  ")
    for batch in batches:
        yield from _command(batch, incident, terminal)
    found = (story.restoration for story in incident.records)
    for source in dict.fromkeys(restoration.source for restoration in found if restoration):
        yield from terminal.wrap(f"Values come from {source}.", "  ")
    if seconds := max((story.negative_ttl or 0 for story in missing), default=0):
        wait = _span(timedelta(seconds=seconds))
        yield from terminal.wrap(
            f"Resolvers may keep answering that it is absent for {wait} afterwards.", "  "
        )


def _command(batch: Batch, incident: Incident, terminal: Terminal) -> Lines:
    whole = len(batch.stories)
    if not batch.path and whole > _MOST_INLINE:
        asked = tuple(story for story in batch.stories if story in incident.records)
        batch = Batch(batch.zone, asked or batch.stories[:1])
    what = str(batch.stories[0].key) if len(batch.stories) == 1 else count(len(batch.stories), "record")
    if batch.zone:
        lead, zone = f"With credentials for account {batch.zone.account}, this restores {what}:", ""
    else:
        lead = f"The zone is gone. Create and delegate it again, then restore {what} with its new id:"
        zone = " --hosted-zone-id NEW_ZONE_ID"
    given = f"file://{batch.path}" if batch.path else json.dumps(batch.request, separators=(",", ":"))
    yield from terminal.wrap(lead, "  ")
    yield from terminal.verbatim(f"{_COMMAND}{zone} --cli-input-json {shlex.quote(given)}", "    ")
    if whole > len(batch.stories):
        yield from terminal.wrap(f"To restore all {whole}, run this again with --restore-file FILE.", "  ")


def _distinct(broken: list[RecordStatus]) -> list[RecordStatus]:
    """Records that went the same way in the same minute, such as an A and its AAAA, are told once."""
    told: dict[object, RecordStatus] = {}
    for story in broken:
        call = story.deleted
        how = (call.by, f"{call.time:%F %R}", story.cause and story.cause.mechanism) if call else story.key
        told.setdefault(how, story)
    return list(told.values())


def _heading(title: str, story: RecordStatus, broken: list[RecordStatus], terminal: Terminal) -> list[str]:
    return terminal.wrap(f"{title} ({story.key})" if len(broken) > 1 else title, style="bold")


def _caller(call: ApiCall) -> list[tuple[str, str]]:
    facts = [
        ("Principal", call.by),
        ("Session", call.session),
        ("Source identity", call.source_identity),
        ("From", f"{call.source_address or 'an unknown address'}, with {call.client}"),
        ("Event", call.event_id),
    ]
    return [(label, value) for label, value in facts if value]


def _who(story: RecordStatus, broken: list[RecordStatus], terminal: Terminal) -> Lines:
    done = [step.call for step in story.timeline if step.action != "refused"]
    call = story.deleted or (done[-1] if done and story.status is RecordCondition.CHANGED else None)
    yield from _heading("Who", story, broken, terminal)
    if call:
        yield from terminal.facts(_caller(call))
    else:
        unknown = story.deleted_unknown if story.status is RecordCondition.MISSING else None
        yield from terminal.wrap(unknown or "No change to it was found in CloudTrail.", "  ")
    for step in story.timeline:
        action = step.action.upper() if step.action == "deleted" else step.action
        yield from terminal.wrap(_step(step, call), f"  {_second(step.call.time)}  {action:<15}")


def _step(step: CauseStep, told: ApiCall | None) -> str:
    value = "same value" if step.action == "written again" else step.value
    caller = [
        each for each in (step.call.by, step.call.client) if not told or each not in (told.by, told.client)
    ]
    return f"{value} ({', '.join(caller)})" if caller else value


def _why(story: RecordStatus, broken: list[RecordStatus], terminal: Terminal) -> Lines:
    if not (cause := story.cause):
        return
    facts = [
        *(("" if n else "Known", line) for n, line in enumerate(cause.known)),
        ("Likely", cause.likely),
        ("Next", cause.outlook),
        ("Prevent", cause.prevention),
    ]
    yield from _heading("Why", story, broken, terminal)
    yield from terminal.facts([(label, value) for label, value in facts if value])


def _breaks(incident: Incident, terminal: Terminal) -> Lines:
    effects: dict[str, str] = {}
    for story in (*incident.records, *incident.also_lost):
        for effect in story.affects:
            effects.setdefault(effect.object, effect.summary)
    if effects:
        yield terminal.paint("What it breaks", "bold")
    for summary in list(effects.values())[:_MOST_LISTED]:
        yield from terminal.wrap(summary, "  - ")
    if len(effects) > _MOST_LISTED:
        yield f"  and {len(effects) - _MOST_LISTED:,} more, which --format json lists."


def _footer(incident: Incident, terminal: Terminal) -> Lines:
    for problem in incident.errors:
        yield from terminal.wrap(f"{problem.message} {problem.fix}", "Not checked: ", "yellow")
    witnessed = any(story.deleted for story in incident.records if story.status in _BROKEN)
    if witnessed and incident.complete and not incident.also_lost:
        yield from terminal.wrap(
            "Nothing else is seen to have gone with it (CloudTrail can lag some minutes)."
        )
    for note in incident.notes:
        yield from terminal.wrap(note)
    if taken := incident.owners_taken:
        age = _span(max(incident.time - taken, timedelta()))
        yield from terminal.wrap(f"The owners file is {age} old ({_second(taken)} UTC).")
    read = f"Read {count(len(incident.accounts), 'account')} and {count(len(incident.states), 'state')}"
    yield from terminal.wrap(f"{read} as of {_second(incident.time)} UTC.", style="dim")
    if incident.searching:
        yield from terminal.wrap("Still searching CloudTrail. The whole answer will follow.", style="bold")
