"""One inquiry into a name: what is there, then CloudTrail, then what the trail leads to."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from auditor.model.incident import Answer, Health, Incident, Status, Story
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT, ELSEWHERE
from auditor.model.report import Problem
from auditor.report.words import moment
from auditor.services.route53.record import ApiRecord
from auditor.why import answers, survey
from auditor.why.events import Event
from auditor.why.impact import ADDRESS_TYPES
from auditor.why.names import near_misses
from auditor.why.restoration import sources
from auditor.why.scene import Scene
from auditor.why.search import Quest, Search
from auditor.why.story import TRAIL_MEMORY, searched, story_of, successor_of
from auditor.why.trail import Trail, same_run

# A name that answers, and lacks nothing that is claimed, is not broken by a deletion of long ago.
_RECENT = timedelta(days=7)
_ANSWERED = (answers.RECORDS, answers.WILDCARD)


class Inquiry:
    def __init__(self, scene: Scene, problems: Iterable[Problem]) -> None:
        self._scene = scene
        self._notes: list[str] = []
        self._problems = list(problems)
        self._companions: list[RecordKey] = []
        self._zones_listed = False

    def look(self) -> None:
        scene = self._scene
        survey.survey_name(scene)
        if missing := self._gone(scene.expected()):
            self._survey_losses(missing)
        elif not self._live():
            self._list_zones()

    def search(self, since: datetime | None, on_page: Callable[[], None] | None) -> None:
        scene = self._scene
        quest, trail = self._quest(since), Trail()
        scene.trail = trail
        search = Search(scene.cloud.live, quest, trail, on_page)
        search.run()
        if search.garbled:
            message = f"{search.garbled} of CloudTrail's Route 53 events could not be understood."
            self._problems.append(Problem(message=message, fix="Read them in the CloudTrail console."))
        survey.survey_keys(scene, [key for key in trail.keys if scene.asks_about(key)])
        lost = self._gone(self._keys())
        deletions = [event for key in lost if (event := trail.deletion(key))]
        others = {key for event in deletions for key in trail.deleted_with(event)}.difference(lost)
        survey.survey_keys(scene, others)
        self._companions = self._gone(others)
        if lost or quest.vacant:
            zone_ids = {key.zone_id for key in lost} | {zone.id for zone in quest.zones}
            scene.ownership.read_versions(_moments(deletions), zone_ids)
            self._survey_losses([*self._gone(self._keys()), *self._companions])

    def incident(self) -> Incident:
        scene, route53 = self._scene, self._scene.cloud.route53
        records = sorted((story_of(key, scene) for key in self._keys()), key=self._urgency)
        companions = (story_of(key, scene) for key in self._companions)
        answered = tuple(answers.answers_for(scene.name, scene.type, route53))
        errors = (*self._problems, *scene.cloud.live.problems, *_out_of_sight(records, scene))
        health = Health.BROKEN if scene.dead_ends else _health(records, answered, bool(errors))
        exists = scene.at(scene.name) or any(story.key.name == scene.name for story in records)
        return Incident(
            name=scene.name,
            type=scene.type,
            time=scene.cloud.live.now,
            health=health,
            records=tuple(records),
            also_lost=tuple(story for story in companions if story.status is Status.MISSING),
            answers=answered,
            dead_ends=tuple(sorted(scene.dead_ends)),
            suggestions=() if exists else self._suggestions(),
            accounts=scene.cloud.live.accounts,
            searching=scene.trail is None,
            notes=(*self._notes, *scene.ownership.notes, *self._trail_notes(records, health)),
            errors=errors if health is not Health.UNKNOWN or errors else (_no_zone(scene, answered),),
        )

    def _live(self) -> list[RecordKey]:
        return list(filter(self._scene.is_named, self._scene.at(self._scene.name)))

    def _keys(self) -> set[RecordKey]:
        scene, trail = self._scene, self._scene.trail
        logged = (key for key in trail.keys if trail.changes(key)) if trail else ()
        remembered = () if self._live() and not scene.dead_ends else scene.ownership.records_before()
        return {*self._live(), *scene.expected(), *filter(scene.asks_about, (*logged, *remembered))}

    def _gone(self, keys: Iterable[RecordKey]) -> list[RecordKey]:
        return sorted((key for key in keys if self._scene.record(key) is ABSENT), key=repr)

    def _quest(self, since: datetime | None) -> Quest:
        scene, zones = self._scene, self._scene.cloud.route53.zones
        missing = self._gone(scene.expected())
        oldest = scene.cloud.live.now - TRAIL_MEMORY
        usual = scene.cloud.live.now - _RECENT if not missing and self._looks_whole() else oldest
        over = (zone for name in (scene.name, *sorted(scene.dead_ends)) for zone in zones.over(name))
        holding = (zones.by_id[key.zone_id] for key in missing if key.zone_id in zones.by_id)
        return Quest(
            missing=missing,
            is_lost=self._is_lost,
            vacant=not self._live() or bool(scene.dead_ends),
            zones=list(dict.fromkeys((*over, *holding))),
            since=max(since or usual, oldest),
        )

    def _looks_whole(self) -> bool:
        """Only an address counts, since an apex keeps its NS and SOA whatever else it loses."""
        scene = self._scene
        kinds = {answer.kind for answer in answers.answers_for(scene.name, scene.type, scene.cloud.route53)}
        has_address = any(scene.type or key.type in ADDRESS_TYPES for key in self._live())
        return (has_address or answers.WILDCARD in kinds) and not scene.dead_ends

    def _is_lost(self, key: RecordKey, record: ApiRecord) -> bool:
        scene = self._scene
        return (
            scene.asks_about(key) and key not in scene.at(key.name) and not successor_of(key, record, scene)
        )

    def _survey_losses(self, keys: list[RecordKey]) -> None:
        self._list_zones()
        found = {key: sources(key, self._scene) for key in keys}
        survey.survey_targets(self._scene, {key: known[0][1] for key, known in found.items() if known})

    def _list_zones(self) -> None:
        if not self._zones_listed and (left_out := survey.survey_zones(self._scene)):
            self._notes.append(
                f"To save time, {len(left_out)} of the zones were not searched for what points at the name."
            )
        self._zones_listed = True

    def _suggestions(self) -> tuple[str, ...]:
        scene, route53 = self._scene, self._scene.cloud.route53
        names = {key.name for key, _ in route53.records_seen()} | {
            key.name for key in scene.ownership.records()
        }
        return tuple(near_misses(scene.name, {zone.name for zone in route53.zones.by_id.values()}, names))

    def _urgency(self, story: Story) -> tuple[object, ...]:
        recency = -story.deleted.time.timestamp() if story.deleted else 0
        elsewhere = story.key.name != self._scene.name
        return list(Status).index(story.status), elsewhere, recency, str(story.key), story.key.zone_id

    def _trail_notes(self, records: list[Story], health: Health) -> Iterator[str]:
        trail = self._scene.trail
        if trail and not records and not trail.unread:
            yield searched(trail, self._scene)
        elif trail and trail.reached and health is Health.HEALTHY:
            yield f"Deletions at this name were looked for back to {moment(trail.reached)}."
        if trail and trail.neighbours_cut_short:
            yield "So much changed around the deletion that more records may have gone with it."


def _moments(deletions: list[Event]) -> list[datetime | None]:
    """One for each apply, or None, which stands for the version before the current one."""
    firsts = [each for n, each in enumerate(deletions) if not any(same_run(each, e) for e in deletions[:n])]
    return [event.act.time for event in firsts] or [None]


def _health(records: list[Story], answered: tuple[Answer, ...], incomplete: bool) -> Health:
    if any(story.status in (Status.MISSING, Status.CHANGED) for story in records):
        return Health.BROKEN
    kinds = {answer.kind for answer in answered}
    if kinds == {answers.NOTHING} and not any(story.status is Status.UNKNOWN for story in records):
        return Health.BROKEN
    return Health.HEALTHY if kinds.intersection(_ANSWERED) and not incomplete else Health.UNKNOWN


def _out_of_sight(records: list[Story], scene: Scene) -> Iterator[Problem]:
    for zone_id in sorted({story.key.zone_id for story in records if story.status is Status.UNKNOWN}):
        if scene.cloud.route53.zone(zone_id) == ELSEWHERE:
            message = f"Zone {zone_id} is in an account that we cannot see."
            yield Problem(message=message, fix="Add that account with --assume-role.", service="route53")


def _no_zone(scene: Scene, answered: tuple[Answer, ...]) -> Problem:
    where = "answers for" if answered else "could hold"
    return Problem(
        message=f"No zone in account {', '.join(scene.cloud.live.accounts)} {where} {scene.name}.",
        fix="Add the zone's account with --assume-role or --profile, or ask DNS with --resolve.",
        service="route53",
    )
