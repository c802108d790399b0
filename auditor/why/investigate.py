"""One inquiry into a name: what is there, then CloudTrail, then what the trail leads to."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from auditor.model.incident import Answer, Health, Incident, RecordCondition, RecordStatus
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT, ELSEWHERE
from auditor.model.report import Problem
from auditor.model.words import moment
from auditor.services.route53.record import ApiRecord
from auditor.why import fetch, route53_answers
from auditor.why.cloudtrail.events import Event
from auditor.why.cloudtrail.history import TRAIL_MEMORY, Trail, close_together
from auditor.why.cloudtrail.search import Search, SearchGoal
from auditor.why.context import WhyContext
from auditor.why.impact import ADDRESS_TYPES
from auditor.why.names import near_misses
from auditor.why.record_status import searched, story_of, successor_of
from auditor.why.restoration import sources

# A name that answers, and lacks nothing that is claimed, is not broken by a deletion of long ago.
_RECENT = timedelta(days=7)
_ANSWERED = (route53_answers.RECORDS, route53_answers.WILDCARD)


class Investigation:
    def __init__(self, context: WhyContext, problems: Iterable[Problem]) -> None:
        self._context = context
        self._notes: list[str] = []
        self._problems = list(problems)
        self._companions: list[RecordKey] = []
        self._zones_listed = False

    def look(self) -> None:
        context = self._context
        fetch.survey_name(context)
        if missing := self._gone(context.expected()):
            self._survey_losses(missing)
        elif not self._live():
            self._list_zones()

    def search(self, since: datetime | None, on_page: Callable[[], None] | None) -> None:
        context = self._context
        goal, trail = self._goal(since), Trail()
        context.trail = trail
        search = Search(context.cloud.live, goal, trail, on_page)
        search.run()
        if search.garbled:
            message = f"{search.garbled} of CloudTrail's Route 53 events could not be understood."
            self._problems.append(Problem(message=message, fix="Read them in the CloudTrail console."))
        fetch.survey_keys(context, [key for key in trail.keys if context.asks_about(key)])
        lost = self._gone(self._keys())
        deletions = [event for key in lost if (event := trail.deletion(key))]
        others = {key for event in deletions for key in trail.deleted_with(event)}.difference(lost)
        fetch.survey_keys(context, others)
        self._companions = self._gone(others)
        if lost or goal.vacant:
            zone_ids = {key.zone_id for key in lost} | {zone.id for zone in goal.zones}
            context.ownership.read_versions(_moments(deletions), zone_ids)
            self._survey_losses([*self._gone(self._keys()), *self._companions])

    def incident(self) -> Incident:
        context, route53 = self._context, self._context.cloud.route53
        records = sorted((story_of(key, context) for key in self._keys()), key=self._urgency)
        companions = (story_of(key, context) for key in self._companions)
        answered = tuple(route53_answers.answers_for(context.name, context.type, route53))
        errors = (*self._problems, *context.cloud.live.problems, *_out_of_sight(records, context))
        health = Health.BROKEN if context.dead_ends else _health(records, answered, bool(errors))
        exists = context.at(context.name) or any(story.key.name == context.name for story in records)
        return Incident(
            name=context.name,
            type=context.type,
            time=context.cloud.live.now,
            health=health,
            records=tuple(records),
            also_lost=tuple(story for story in companions if story.status is RecordCondition.MISSING),
            answers=answered,
            dead_ends=tuple(sorted(context.dead_ends)),
            suggestions=() if exists else self._suggestions(),
            accounts=context.cloud.live.accounts,
            searching=context.trail is None,
            notes=(*self._notes, *context.ownership.notes, *self._trail_notes(records, health)),
            errors=errors if health is not Health.UNKNOWN or errors else (_no_zone(context, answered),),
        )

    def _live(self) -> list[RecordKey]:
        return list(filter(self._context.is_named, self._context.at(self._context.name)))

    def _keys(self) -> set[RecordKey]:
        context, trail = self._context, self._context.trail
        logged = (key for key in trail.keys if trail.changes(key)) if trail else ()
        remembered = () if self._live() and not context.dead_ends else context.ownership.records_before()
        return {*self._live(), *context.expected(), *filter(context.asks_about, (*logged, *remembered))}

    def _gone(self, keys: Iterable[RecordKey]) -> list[RecordKey]:
        return sorted((key for key in keys if self._context.record(key) is ABSENT), key=repr)

    def _goal(self, since: datetime | None) -> SearchGoal:
        context, zones = self._context, self._context.cloud.route53.zones
        missing = self._gone(context.expected())
        oldest = context.cloud.live.now - TRAIL_MEMORY
        usual = context.cloud.live.now - _RECENT if not missing and self._looks_whole() else oldest
        over = (zone for name in (context.name, *sorted(context.dead_ends)) for zone in zones.over(name))
        holding = (zones.by_id[key.zone_id] for key in missing if key.zone_id in zones.by_id)
        return SearchGoal(
            missing=missing,
            is_lost=self._is_lost,
            vacant=not self._live() or bool(context.dead_ends),
            zones=list(dict.fromkeys((*over, *holding))),
            since=max(since or usual, oldest),
        )

    def _looks_whole(self) -> bool:
        """Only an address counts, since an apex keeps its NS and SOA whatever else it loses."""
        context = self._context
        kinds = {
            answer.kind
            for answer in route53_answers.answers_for(context.name, context.type, context.cloud.route53)
        }
        has_address = any(context.type or key.type in ADDRESS_TYPES for key in self._live())
        return (has_address or route53_answers.WILDCARD in kinds) and not context.dead_ends

    def _is_lost(self, key: RecordKey, record: ApiRecord) -> bool:
        context = self._context
        return (
            context.asks_about(key)
            and key not in context.at(key.name)
            and not successor_of(key, record, context)
        )

    def _survey_losses(self, keys: list[RecordKey]) -> None:
        self._list_zones()
        found = {key: sources(key, self._context) for key in keys}
        fetch.survey_targets(self._context, {key: known[0][1] for key, known in found.items() if known})

    def _list_zones(self) -> None:
        if not self._zones_listed and (left_out := fetch.survey_zones(self._context)):
            self._notes.append(
                f"To save time, {len(left_out)} of the zones were not searched for what points at the name."
            )
        self._zones_listed = True

    def _suggestions(self) -> tuple[str, ...]:
        context, route53 = self._context, self._context.cloud.route53
        names = {key.name for key, _ in route53.records_seen()} | {
            key.name for key in context.ownership.records()
        }
        return tuple(near_misses(context.name, {zone.name for zone in route53.zones.by_id.values()}, names))

    def _urgency(self, story: RecordStatus) -> tuple[object, ...]:
        recency = -story.deleted.time.timestamp() if story.deleted else 0
        elsewhere = story.key.name != self._context.name
        return (
            list(RecordCondition).index(story.status),
            elsewhere,
            recency,
            str(story.key),
            story.key.zone_id,
        )

    def _trail_notes(self, records: list[RecordStatus], health: Health) -> Iterator[str]:
        trail = self._context.trail
        if trail and not records and not trail.unread:
            yield searched(trail, self._context)
        elif trail and trail.reached and health is Health.HEALTHY:
            yield f"Deletions at this name were looked for back to {moment(trail.reached)}."
        if trail and trail.neighbours_cut_short:
            yield "So much changed around the deletion that more records may have gone with it."


def _moments(deletions: list[Event]) -> list[datetime | None]:
    """One for each apply, or None, which stands for the version before the current one."""
    firsts = [
        each for n, each in enumerate(deletions) if not any(close_together(each, e) for e in deletions[:n])
    ]
    return [event.call.time for event in firsts] or [None]


def _health(records: list[RecordStatus], answered: tuple[Answer, ...], incomplete: bool) -> Health:
    if any(story.status in (RecordCondition.MISSING, RecordCondition.CHANGED) for story in records):
        return Health.BROKEN
    kinds = {answer.kind for answer in answered}
    if kinds == {route53_answers.NOTHING} and not any(
        story.status is RecordCondition.UNKNOWN for story in records
    ):
        return Health.BROKEN
    return Health.HEALTHY if kinds.intersection(_ANSWERED) and not incomplete else Health.UNKNOWN


def _out_of_sight(records: list[RecordStatus], context: WhyContext) -> Iterator[Problem]:
    for zone_id in sorted(
        {story.key.zone_id for story in records if story.status is RecordCondition.UNKNOWN}
    ):
        if context.cloud.route53.zone(zone_id) == ELSEWHERE:
            message = f"Zone {zone_id} is in an account that we cannot see."
            yield Problem(message=message, fix="Add that account with --assume-role.", service="route53")


def _no_zone(context: WhyContext, answered: tuple[Answer, ...]) -> Problem:
    where = "answers for" if answered else "could hold"
    return Problem(
        message=f"No zone in account {', '.join(context.cloud.live.accounts)} {where} {context.name}.",
        fix="Add the zone's account with --assume-role or --profile, or ask DNS with --resolve.",
        service="route53",
    )
