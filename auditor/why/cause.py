"""Recognise how a record was lost, keeping evidence apart from inference."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from itertools import pairwise

from auditor.inventory.claims import Claim
from auditor.model.attributes import flag
from auditor.model.finding import Owner
from auditor.model.incident import Cause, Mechanism
from auditor.model.keys import RecordKey, ZoneKey
from auditor.predict.outline import Outline
from auditor.services.catalog import EXCLUSIVE
from auditor.why.certificates import renewing_with
from auditor.why.clients import CLI, CONSOLE
from auditor.why.events import Event
from auditor.why.ownership import Departure
from auditor.why.record_sets import same_answer
from auditor.why.scene import Scene
from auditor.why.trail import Trail, same_run

# The comments that `aws_route53_record` and `aws_route53_zone` send. An exclusive list sends none.
_DESTROY_COMMENT, _WRITE_COMMENT = "Deleted by Terraform", "Managed by Terraform"
# One resource waits for each change to spread before its next, so writes this close are of two.
_SIDE_BY_SIDE = timedelta(seconds=5)
_CLOCK_SKEW = timedelta(seconds=2)
_CONFIRM = "An earlier version of the state would confirm this."
_ONE_OWNER = (
    "Give the record one resource. Rename with a `moved` block, and hand a record over with a "
    "`removed` block (destroy = false) and an import, never with allow_overwrite."
)


def cause_of(key: RecordKey, scene: Scene, trail: Trail) -> Cause:
    case = _Case(key, scene, trail)
    cause = _recognise(case)
    known = (*case.evidence(), *cause.known)
    restores, outlook = case.next_apply()
    return replace(cause, known=known, apply_restores=restores, outlook=f"{outlook} {cause.outlook}".strip())


@dataclass
class _Case:
    key: RecordKey
    scene: Scene
    trail: Trail

    @cached_property
    def deletion(self) -> Event | None:
        return self.trail.deletion(self.key)

    @cached_property
    def owners(self) -> tuple[Owner, ...]:
        return self.scene.ownership.owners(self.key)

    @cached_property
    def departures(self) -> list[Departure]:
        since = self.deletion.act.time - _CLOCK_SKEW if self.deletion else None
        return list(self.scene.ownership.departures(self.key, since))

    @cached_property
    def overwrites(self) -> list[Event]:
        """Terraform's UPSERTs that changed nothing: a create over an existing record, and no update."""
        writes = self.trail.last_writes(self.key)
        return [
            later
            for earlier, later in pairwise(writes)
            if later.act.terraform
            and later.outcome[self.key].action == "UPSERT"
            and (same_answer(earlier.record(self.key), later.record(self.key)) or self._just_before(later))
        ]

    @cached_property
    def written_side_by_side(self) -> bool:
        writes = self.trail.last_writes(self.key)
        return len(writes) > 1 and writes[-1].act.time - writes[-2].act.time <= _SIDE_BY_SIDE

    @cached_property
    def self_overwriting(self) -> Claim | None:
        """An owner whose replacement creates first and is allowed to overwrite."""
        resources = self.scene.ownership.resources(self.key)
        return next(
            (each for each in resources if _creates_first(each) is not False and _overwrites(each)), None
        )

    def _just_before(self, write: Event) -> bool:
        return self.deletion is not None and same_run(write, self.deletion)

    def evidence(self) -> list[str]:
        claims = {claim.owner: claim for claim in self.scene.ownership.claims.owning(self.key)}
        return [
            *(_still_claims(owner, claims.get(owner)) for owner in self.owners),
            *map(_departed, self.departures),
        ]

    def next_apply(self) -> tuple[bool | None, str]:
        if self.scene.place(self.key.zone_id).deleted:
            return False, "A plain terraform apply will not restore it: it needs a zone first."
        claims = self.scene.ownership.claims.owning(self.key)
        if self.owners and len(claims) == len(self.owners) and not any(map(_is_configured, claims)):
            return False, "terraform apply will not restore it: its resource has left the configuration."
        if self.owners:
            return True, f"terraform apply in {self.owners[0].state} would also restore it."
        if self.scene.ownership.has_states:
            return False, "terraform apply will not restore it: no state that was read claims it."
        return (
            None,
            "terraform apply restores it only if a configuration still has it: pass the STATE to know.",
        )


def _recognise(case: _Case) -> Cause:
    deletion = case.deletion
    if case.scene.place(case.key.zone_id).deleted:
        return _zone_deleted(case)
    if deletion is None:
        return _unwitnessed(case)
    if not deletion.act.terraform:
        return _outside_terraform(case, deletion)
    if deletion.comment not in (_DESTROY_COMMENT, _WRITE_COMMENT):
        return _exclusive_list(case)
    if any(each.instance.deposed for each in case.departures):
        return _own_destroy(case, "Terraform destroyed the deposed copy, which was the same record.")
    if case.owners and case.departures:
        return _another_owner(
            f"Destroying {case.departures[0].instance.address} deleted the record that both held."
        )
    if case.overwrites and not case.written_side_by_side and (case.self_overwriting or not case.owners):
        return _own_destroy(
            case, f"A replacement overwrote the record; destroying the old copy then deleted it. {_CONFIRM}"
        )
    if case.owners:
        return _another_owner(f"{_second_owner(case)} {_CONFIRM}")
    return _destroyed(case)


def _zone_deleted(case: _Case) -> Cause:
    zone_id = case.key.zone_id
    known = [f"Zone {zone_id} no longer exists."]
    if event := case.trail.zone_deletion(zone_id):
        known = [f"{event.act.by} deleted zone {zone_id} at {event.act.time:%Y-%m-%d %H:%M:%S} UTC."]
    known += map(_departed, case.scene.ownership.departures(ZoneKey(zone_id), None))
    emptied = event and case.deletion and event.act.terraform and same_run(event, case.deletion)
    return Cause(
        mechanism=Mechanism.ZONE_DELETED,
        summary="Its zone was deleted.",
        known=tuple(known),
        likely="A destroy of the zone with force_destroy emptied it first, of every owner's records."
        if emptied
        else None,
        vanishes_again=False,
        outlook="A new zone gets other name servers, so its delegation must change too.",
        prevention="Remove force_destroy from the zone, and set prevent_destroy on it.",
    )


def _unwitnessed(case: _Case) -> Cause:
    if case.scene.ownership.sweepers(case.key):
        return _exclusive_list(case)
    likely = None
    if case.departures:
        likely = f"Terraform destroyed {case.departures[0].instance.address}, which deleted the record."
    elif case.self_overwriting:
        likely = "With these settings a replacement deletes its own record, which would explain it."
    return Cause(mechanism=Mechanism.UNKNOWN, summary="No event shows how it was lost.", likely=likely)


def _outside_terraform(case: _Case, deletion: Event) -> Cause:
    act = deletion.act
    by_hand = act.via in (CONSOLE, CLI)
    comment = f' Its comment: "{deletion.comment[:200]}".' if deletion.comment else ""
    return Cause(
        mechanism=Mechanism.HAND_EDIT if by_hand else Mechanism.OTHER_PROGRAM,
        summary=f"It was deleted outside Terraform, with {act.client}.",
        known=(f"The call came from {act.client}, not from Terraform.{comment}",),
        likely="Someone deleted it by hand." if by_hand else "A script or a controller deleted it.",
        vanishes_again=False if by_hand else None,
        outlook="It stays unless it is deleted by hand again."
        if by_hand
        else "It may go again when that next runs.",
        prevention=f"Ask why {act.by} did this, and limit which names it may change with the IAM condition "
        "route53:ChangeResourceRecordSetsNormalizedRecordNames.",
    )


def _exclusive_list(case: _Case) -> Cause:
    sweepers = case.scene.ownership.sweepers(case.key)
    known = [f"{owner} lists the zone's records exclusively, and leaves this one out." for owner in sweepers]
    if case.deletion:
        known.append("The batch lacks the comment that a record's own resource sends.")
    which = sweepers[0].address if sweepers else "the zone's aws_route53_records_exclusive"
    listed = any(claim.kind is EXCLUSIVE for claim in case.scene.ownership.claims.owning(case.key))
    return Cause(
        mechanism=Mechanism.EXCLUSIVE_LIST,
        summary="An exclusive record list swept it away.",
        known=tuple(known),
        likely=f"Applying {which} deleted every record that it did not list.",
        vanishes_again=not listed,
        outlook="It is on the list now, so it will stay."
        if listed
        else "Each apply of the list will delete it again.",
        prevention=None if listed else f"Add the record to {which}, before the next apply.",
    )


def _own_destroy(case: _Case, likely: str) -> Cause:
    claim = case.self_overwriting
    fixed = bool(case.scene.ownership.resources(case.key)) and claim is None
    return Cause(
        mechanism=Mechanism.OVERWRITE_THEN_DESTROY,
        summary="Terraform overwrote it with a new copy, then destroyed the old copy.",
        known=_overwritten(case),
        likely=likely,
        vanishes_again=True if claim else False if fixed else None,
        outlook="Its settings no longer allow a repeat."
        if fixed
        else "The next replacement would delete it again.",
        prevention=None if fixed else _stop_creating_first(claim),
    )


def _another_owner(likely: str) -> Cause:
    return Cause(
        mechanism=Mechanism.ANOTHER_OWNER,
        summary="Terraform destroyed another resource that held the same record.",
        likely=likely,
        outlook="It goes again only if a second resource holds it and is destroyed.",
        prevention=_ONE_OWNER,
    )


def _second_owner(case: _Case) -> str:
    if case.written_side_by_side:
        return "Two resources wrote this one record side by side, and destroying one of them deleted it."
    if case.overwrites:
        return (
            "It was taken over with allow_overwrite, in a rename or from another state, and destroying its "
            "former resource deleted it."
        )
    return "Another resource, in this state or another, held the same record and was destroyed."


def _destroyed(case: _Case) -> Cause:
    needed = bool(renewing_with(case.key.name, case.scene.cloud))
    return Cause(
        mechanism=Mechanism.DESTROYED,
        summary="Terraform destroyed its resource.",
        known=("A certificate still renews with it.",) if needed else (),
        likely="Its resource was removed or renamed in the configuration, or a replacement stopped halfway.",
        vanishes_again=False if case.scene.ownership.has_states else None,
        outlook="Once restored by hand it has no resource, so no destroy will take it.",
        prevention="Keep one aws_route53_record for it for as long as any certificate for the domain is in use."
        if needed
        else "If it is still wanted, put its resource back and import the restored record.",
    )


def _overwritten(case: _Case) -> tuple[str, ...]:
    last = case.overwrites[-1:]
    return tuple(f"Terraform wrote over the existing record at {each.act.time:%H:%M:%S}." for each in last)


def _stop_creating_first(claim: Claim | None) -> str:
    if claim is None:
        return "Remove create_before_destroy from the record's resource and from what depends on it."
    block = claim.instance.block
    found = Outline(claim.stack).create_first_sources(block)
    places = [f"{each.block} ({each.location})" if each.location else each.block for each in found] or [block]
    inherited = ", from which the record inherits it" if any(each.block != block for each in found) else ""
    return (
        f"Remove create_before_destroy from {' and '.join(places)}{inherited}; or remove "
        "allow_overwrite, so that such a replacement fails and deletes nothing."
    )


def _creates_first(claim: Claim) -> bool | None:
    return Outline(claim.stack).creates_first(claim.instance)


def _overwrites(claim: Claim) -> bool:
    return flag(claim.kind.defaults(claim.stack.provider) | claim.instance.attributes, "allow_overwrite")


def _is_configured(claim: Claim) -> bool:
    written = claim.stack.written
    return written is None or written.block(claim.instance.address) is not None


def _still_claims(owner: Owner, claim: Claim | None) -> str:
    if claim is None:
        return f"{owner} claimed it when the owners file was made."
    on = {"create_before_destroy": _creates_first(claim), "allow_overwrite": _overwrites(claim)}
    settings = " and ".join(name for name, value in on.items() if value)
    return f"{owner} still claims it" + (f", with {settings} on." if settings else ".")


def _departed(departure: Departure) -> str:
    instance = departure.instance
    what = (
        f"a deposed copy ({instance.deposed}) of {instance.address}" if instance.deposed else instance.address
    )
    return f"{departure.before.name} held it as {what}, and {departure.after.name} does not."
