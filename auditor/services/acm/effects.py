"""What an apply does to certificates."""

from collections.abc import Hashable, Iterator
from functools import partial

from auditor.model.attributes import Attributes, text, texts
from auditor.model.keys import CertificateKey, DistributionKey, NamedKey
from auditor.model.names import canonical_name
from auditor.model.presence import ABSENT, Reading
from auditor.model.unknown import is_known
from auditor.services.acm.certificate import (
    ISSUED,
    PENDING,
    Certificate,
    ValidationRecord,
    validation_records_in,
)
from auditor.services.acm.proof import Proof, Sighting, look_for
from auditor.services.acm.resources import certificate_arn_in, requested_names
from auditor.services.cloud import Cloud
from auditor.services.route53.effects import name_slot
from auditor.services.route53.resources import key_of_record
from auditor.services.route53.zone_state import records_at, zones_over
from auditor.services.wants import Wants
from auditor.services.world import Effects, Footprint, Patience, Refusal, Verb, World, is_placeholder
from auditor.terraform.change import Change
from auditor.terraform.snippets import command

_CREATE_FIRST = "lifecycle {\n  create_before_destroy = true\n}"


class _Released(NamedKey, frozen=True, gc=False):
    """A certificate that a resource of a type that we do not audit has let go of."""


def planned_certificate(attributes: Attributes) -> Certificate:
    names = [canonical_name(name) for name in requested_names(attributes) or ()]
    records = validation_records_in(attributes)
    return Certificate(
        arn=certificate_arn_in(attributes),
        names=frozenset(names),
        domain=next(iter(names), "a name that is not yet known"),
        status=PENDING if records else ISSUED,  # how any other kind gets issued cannot be seen
        validation_records=records,
    )


def certificate_now(world: World, arn: str) -> Reading[Certificate]:
    if is_placeholder(arn):  # whatever uses a new certificate depends on it
        made = world.surroundings.changes_by_type["aws_acm_certificate"]
        return next(
            (planned_certificate(c.after) for c in made if certificate_arn_in(c.after) == arn), ABSENT
        )
    return world.get(CertificateKey(arn), lambda: world.cloud.acm.certificate(arn))


def unproven(world: World, certificate: Certificate) -> Iterator[tuple[ValidationRecord, Sighting]]:
    """The records that surely keep a pending certificate from being issued."""
    if certificate.status != PENDING or _writes_unseen_records(world):
        return
    for record in certificate.validation_records:
        zones = zones_over(world, record.name)
        sighting = look_for(record, zones, partial(records_at, world))
        if sighting.proof is Proof.OUT_OF_SIGHT and _is_written_astray(record, world):
            sighting = Sighting(Proof.MISSING)
        if sighting.proof not in (Proof.PRESENT, Proof.OUT_OF_SIGHT) and not _may_be_there(
            record, sighting, world
        ):
            yield record, sighting


def want_certificate(arn: str, cloud: Cloud, wants: Wants) -> None:
    if arn and not is_placeholder(arn):
        wants.certificates.add(arn)
        if isinstance(known := cloud.acm.certificate(arn), Certificate) and known.status == PENDING:
            wants.names_anywhere.update(record.name for record in known.validation_records)


def certificate_slots(arn: str, cloud: Cloud) -> list[Hashable]:
    known = cloud.acm.certificates.get(arn)
    waits_for = known.validation_records if known and known.status == PENDING else ()
    return [CertificateKey(arn), *(name_slot(record.name) for record in waits_for)] if arn else []


class CertificateEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: Wants) -> None:
        if change.destroys:
            want_certificate(certificate_arn_in(change.before), cloud, wants)
        for record in validation_records_in(change.after) if change.creates else ():
            wants.names_anywhere.add(record.name)
            if is_placeholder(record.name):
                wants.whole_zones.update(zone.id for zone in cloud.route53.zones.over(record.name))

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        """It ties whatever waits for the certificate to the records that get it issued."""
        arns = {certificate_arn_in(attributes) for attributes in (change.before, change.after)} - {""}
        names = [name_slot(record.name) for record in validation_records_in(change.after)]
        return Footprint(map(CertificateKey, arns), names)

    def destroy(self, change: Change, world: World) -> None:
        key = CertificateKey(certificate_arn_in(change.before))
        if not isinstance(certificate := certificate_now(world, key.id), Certificate):
            return
        if users := [user for user in certificate.in_use_by if _still_uses(user, key.id, world)]:
            reason = (
                f"{certificate} is in use by {', '.join(users)}, and the provider gives up after 20 minutes"
            )
            if change.creates and not change.create_first:
                fix = "Have the certificate create its replacement first, so that its users can switch."
                raise Refusal(key, reason, fix, snippet=_CREATE_FIRST, patience=Patience.LONG)
            fix = "Move its users to another certificate in an earlier apply."
            raise Refusal(key, reason, fix, patience=Patience.LONG)
        world.remove(change, key, certificate)


class ValidationEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: Wants) -> None:
        if change.creates:
            want_certificate(text(change.after, "certificate_arn"), cloud, wants)

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        return Footprint(reads=certificate_slots(text(change.after, "certificate_arn"), cloud))

    def write(self, change: Change, world: World) -> None:
        key = CertificateKey(text(change.after, "certificate_arn"))
        if not change.creates or not key.id:
            return
        certificate = certificate_now(world, key.id)
        if certificate is ABSENT:
            raise Refusal(
                key, "its certificate does not exist", "Correct certificate_arn.", "certificate_arn"
            )
        if not isinstance(certificate, Certificate):
            return
        if certificate.status not in (ISSUED, PENDING):
            reason = f"{certificate} is {certificate.status}, and can never be issued"
            raise Refusal(
                key,
                reason,
                "Repair its DNS or CAA records, then replace the certificate.",
                snippet=_replace(key, world),
            )
        _check_listed(change, key, certificate)
        for record, sighting in unproven(world, certificate):
            raise Refusal(
                key, _why_unproven(record, sighting), _how_to_prove(record, sighting), patience=Patience.LONG
            )


class HolderEffects(Effects):
    """A listener, an API's domain name or anything else that holds a certificate's ARN."""

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        return Footprint(reads=[CertificateKey(arn) for arn in held_certificates(change.before)])

    def write(self, change: Change, world: World) -> None:
        if not change.creates:
            self._release(change, held_certificates(change.before) - held_certificates(change.after), world)

    def destroy(self, change: Change, world: World) -> None:
        self._release(change, held_certificates(change.before), world)

    def _release(self, change: Change, arns: set[str], world: World) -> None:
        for arn in arns:
            world.put(change, Verb.UPDATED, _Released(f"{arn} {change.address}"), ABSENT, True)


def held_certificates(value: object, name: str = "") -> set[str]:
    if isinstance(value, dict):
        return {arn for inner, item in value.items() for arn in held_certificates(item, inner)}
    if isinstance(value, list):
        return {arn for item in value for arn in held_certificates(item, name)}
    return {value} if isinstance(value, str) and "certificate" in name and ":acm:" in value else set()


def _still_uses(user: str, arn: str, world: World) -> bool:
    if ":cloudfront:" in user:
        changed = world.changed(DistributionKey).get(DistributionKey(user.rpartition("/")[2]))
        return changed is None or (changed is not ABSENT and changed.certificate_arn == arn)
    # ACM does not name the resource that Terraform has, so the apply's own holders stand for all other users.
    holders = [
        change
        for change in world.surroundings.changes
        if not change.type.startswith(("aws_acm_", "aws_cloudfront_distribution"))
        and change.mode == "managed"
        and arn in held_certificates(change.before)
    ]
    return not holders or any(
        _Released(f"{arn} {c.address}") not in world.changed(_Released) for c in holders
    )


def _check_listed(change: Change, key: CertificateKey, certificate: Certificate) -> None:
    listed = {canonical_name(name) for name in texts(change.after, "validation_record_fqdns")}
    if listed and is_known(change.after.get("validation_record_fqdns")):
        for record in certificate.validation_records:
            if record.name not in listed and not (
                is_placeholder(record.name) and _names_domain(listed, record)
            ):
                reason = f"validation_record_fqdns has no record for {record.domain}"
                fix = "Give every name of the certificate a record, with for_each over domain_validation_options."
                raise Refusal(key, reason, fix, "validation_record_fqdns")


def _names_domain(names: set[str], record: ValidationRecord) -> bool:
    return any(name.partition(".")[2] == record.domain for name in names)


def _writes_unseen_records(world: World) -> bool:
    """Another DNS provider's record, or one of ours whose name is not known, may be the proof."""
    for kind, changes in list(world.surroundings.changes_by_type.items()):
        writes = (change for change in changes if change.writes)
        if kind == "aws_route53_record":
            if any(key_of_record(change.after, world.cloud) is None for change in writes):
                return True
        elif "record" in kind and any(writes):
            return True
    return False


def _is_written_astray(record: ValidationRecord, world: World) -> bool:
    """The provider appends the zone to a name that belongs to another."""
    written = (
        text(c.after, "fqdn") for c in world.surroundings.changes_by_type["aws_route53_record"] if c.writes
    )
    return any(name.startswith(record.name + ".") for name in written)


def _may_be_there(record: ValidationRecord, sighting: Sighting, world: World) -> bool:
    """With no certificate to learn the name from, a record that an earlier one left may be the right one."""
    if not is_placeholder(record.name) or sighting.zone is None or is_placeholder(sighting.zone.id):
        return False
    records = world.looked_at(world.cloud.route53.records_in(sighting.zone.id))
    names = {key.name for key in records if key.type == "CNAME"} if isinstance(records, dict) else set()
    return _names_domain({name for name in names if name.startswith("_")}, record)


def _why_unproven(record: ValidationRecord, sighting: Sighting) -> str:
    state = {
        Proof.WRONG: "has the wrong value",
        Proof.ONLY_PRIVATE: "is only in a private zone, which ACM cannot see",
    }.get(sighting.proof, "is in no public zone that answers for it")
    return f"the validation record for {record.domain} {state}, so it waits 75 minutes in vain"


def _how_to_prove(record: ValidationRecord, sighting: Sighting) -> str:
    where = (
        f"the public zone {sighting.zone.name}" if sighting.zone else f"the public zone of {record.domain}"
    )
    return f"Write the validation record for {record.domain} into {where}."


def _replace(key: CertificateKey, world: World) -> str | None:
    instances = world.surroundings.instances_of("aws_acm_certificate")
    address = next(
        (item.address for item in instances if certificate_arn_in(item.attributes) == key.id), None
    )
    return command("apply", f"-replace={address}") if address else None
