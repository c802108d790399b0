"""Read off one play what was lost, overwritten or briefly away."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from auditor.model.diff import Values, differs
from auditor.model.keys import Key, RecordKey, ReplicationKey
from auditor.model.presence import ABSENT
from auditor.predict.forecast import Gap, Harm, Loss, Overwrite
from auditor.predict.order import Step
from auditor.predict.play import Play
from auditor.predict.scenario import Apply, Source
from auditor.predict.stakes import Stakes
from auditor.services.acm.certificate import Certificate
from auditor.services.acm.proof import Proof, look_for
from auditor.services.route53.zone_state import records_at, zones_over
from auditor.services.world import Event, Verb
from auditor.terraform.change import Change


def harms_of(played: Play, stakes: Stakes, ran: Callable[[Step], bool]) -> Iterator[Harm]:
    for key, events in histories(played).items():
        first, last = events[0], events[-1]
        if not isinstance(first.before, dict):
            continue
        apply = stakes.apply_of[last.change]
        if last.after is ABSENT:
            yield from _loss(key, events, apply, played, stakes, ran)
        elif stakes.scenario.source is Source.WHAT_IF:
            continue
        elif isinstance(key, RecordKey) and first.after is ABSENT:
            yield Gap(key=key, apply=apply, change=last.change)
        elif (
            isinstance(last.after, dict)
            and first.verb is Verb.OVERWROTE
            and _is_foreign(key, first.before, last.after, stakes)
        ):
            yield Overwrite(key=key, apply=apply, change=first.change, was=first.before, becomes=last.after)


def histories(played: Play) -> dict[Key, list[Event]]:
    found: dict[Key, list[Event]] = defaultdict(list)
    for event in played.world.journal:
        if isinstance(event.key, RecordKey | ReplicationKey):
            found[event.key].append(event)
    return dict(found)


def _loss(
    key: Key, events: list[Event], apply: Apply, played: Play, stakes: Stakes, ran: Callable[[Step], bool]
) -> Iterator[Loss]:
    was = events[0].before
    assert isinstance(was, dict)
    owners = stakes.owners(key, ran)
    certificates = (
        _left_unproven(key, was, stakes.certificates(key, ran), played, stakes)
        if isinstance(key, RecordKey)
        else []
    )
    swept = events[-1].verb is Verb.SWEPT and stakes.scenario.source is not Source.WHAT_IF
    if owners or certificates or (swept and not _is_leaving(key, events[-1].change, stakes)):
        doubt = (
            ("no record whose name is not yet known takes its place",) if stakes.may_be_rewritten(key) else ()
        )
        yield Loss(
            key=key,
            apply=apply,
            change=events[-1].change,
            conditions=doubt,
            was=was,
            events=events,
            owners=owners,
            certificates=certificates,
        )


def _is_leaving(key: Key, sweeper: Change, stakes: Stakes) -> bool:
    """Whether the apply destroys its owner anyway. A refresh makes a list hold what it is about to sweep."""
    return any(claim.instance is not sweeper.prior for claim in stakes.claims_at_start(key))


def _left_unproven(
    key: RecordKey, was: Values, certificates: list[Certificate], played: Play, stakes: Stakes
) -> list[Certificate]:
    """Of the certificates, those that this very record proved, and that no other zone proves now."""
    zone, world = stakes.inventory.zone_of(key), played.world
    if zone is None or zone.private:
        return []
    return [
        certificate
        for certificate in certificates
        for record in certificate.validation_records
        if record.name == key.name and key.type == "CNAME" and record.value in was["records"]
        if look_for(record, zones_over(world, key.name), partial(records_at, world)).proof
        is not Proof.PRESENT
    ]


def _is_foreign(key: Key, was: Values, becomes: Values, stakes: Stakes) -> bool:
    if stakes.claims_at_start(key) or stakes.inventory.recorded_owners.get(key):
        return False
    if not isinstance(key, RecordKey):
        return differs(was, becomes)
    zone = stakes.inventory.zone_of(key)
    answers_otherwise = any(differs(was[name], becomes[name]) for name in ("records", "alias"))
    return answers_otherwise and not (zone and zone.is_built_in(key))
