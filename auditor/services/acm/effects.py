"""What an apply does to certificates."""

from auditor.model.attributes import text, texts
from auditor.model.keys import CertificateKey
from auditor.model.names import canonical_name
from auditor.model.presence import ABSENT
from auditor.model.unknown import is_known
from auditor.services.acm.certificate import (
    ISSUED,
    PENDING,
    Certificate,
    ValidationRecord,
    validation_records_in,
)
from auditor.services.acm.issuance import (
    certificate_now,
    certificate_slots,
    names_domain,
    unproven,
    want_certificate,
)
from auditor.services.acm.proof import Proof, Sighting
from auditor.services.acm.resources import NAMES_ARE_A_SET, certificate_arn_in
from auditor.services.acm.users import still_uses
from auditor.services.cloud import Cloud
from auditor.services.fetch_request import FetchRequest
from auditor.services.route53.effects import name_slot
from auditor.services.simulated import Effects, Footprint, Refusal, RetryWindow, World, is_placeholder
from auditor.terraform.change import Change
from auditor.terraform.snippets import command

_NAMES = "subject_alternative_names"
_CREATE_FIRST = "lifecycle {\n  create_before_destroy = true\n}"


class CertificateEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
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

    def write(self, change: Change, world: World) -> None:
        if _NAMES in change.awaited and not world.provider.within(None, NAMES_ARE_A_SET):
            reason = (
                "one of its names is known only after the apply, "
                "and the provider leaves such a name out of the plan"
            )
            fix = (
                "Use names that are known when planning, "
                "or first apply what the name comes from, with -target."
            )
            raise Refusal(CertificateKey(certificate_arn_in(change.after)), reason, fix, _NAMES)

    def destroy(self, change: Change, world: World) -> None:
        key = CertificateKey(certificate_arn_in(change.before))
        if not isinstance(certificate := certificate_now(world, key.id), Certificate):
            return
        if users := [user for user in certificate.in_use_by if still_uses(user, key.id, world)]:
            reason = (
                f"{certificate} is in use by {', '.join(users)}, and the provider gives up after 20 minutes"
            )
            if change.creates and not change.create_first:
                fix = "Have the certificate create its replacement first, so that its users can switch."
                raise Refusal(key, reason, fix, snippet=_CREATE_FIRST, retry_window=RetryWindow.LONG)
            fix = "Move its users to another certificate in an earlier apply."
            raise Refusal(key, reason, fix, retry_window=RetryWindow.LONG)
        world.remove(change, key, certificate)


class ValidationEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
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
                key,
                _why_unproven(record, sighting),
                _how_to_prove(record, sighting),
                retry_window=RetryWindow.LONG,
            )


def _check_listed(change: Change, key: CertificateKey, certificate: Certificate) -> None:
    listed = {canonical_name(name) for name in texts(change.after, "validation_record_fqdns")}
    if listed and is_known(change.after.get("validation_record_fqdns")):
        for record in certificate.validation_records:
            if record.name not in listed and not (
                is_placeholder(record.name) and names_domain(listed, record)
            ):
                reason = f"validation_record_fqdns has no record for {record.domain}"
                fix = (
                    "Give every name of the certificate a record, "
                    "with for_each over domain_validation_options."
                )
                raise Refusal(key, reason, fix, "validation_record_fqdns")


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
    instances = world.context.instances_of("aws_acm_certificate")
    address = next(
        (item.address for item in instances if certificate_arn_in(item.attributes) == key.id), None
    )
    return command("apply", f"-replace={address}") if address else None
