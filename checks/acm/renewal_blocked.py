from collections.abc import Iterator

from auditor.checks.base import Check, Evidence
from auditor.inventory.fetch import Need
from auditor.inventory.inventory import Inventory
from auditor.model.finding import Confidence, Finding, Outcome, Severity
from auditor.model.keys import CertificateKey, RecordKey
from auditor.model.presence import ABSENT
from auditor.services import catalog
from auditor.services.acm.certificate import ISSUED, PENDING, Certificate, ValidationRecord
from auditor.services.acm.proof import Proof, Sighting, look_up

from ..acm.certificates import certificates
from ..wording import capital, listing

_STATES = {
    Proof.MISSING: "is missing",
    Proof.WRONG: "has the wrong value",
    Proof.ONLY_PRIVATE: "is only in a private zone, which ACM cannot see",
}


def find(evidence: Evidence) -> Iterator[Finding]:
    in_deleted_zones = _names_in_deleted_zones(evidence.inventory)
    for claim, certificate in certificates(evidence):
        unseen = []
        for record in certificate.validation_records if certificate.status in (ISSUED, PENDING) else ():
            sighting = look_up(record, evidence.inventory.cloud.route53)
            if sighting and sighting.proof is Proof.OUT_OF_SIGHT and record.name in in_deleted_zones:
                sighting = Sighting(Proof.MISSING)
            if sighting and sighting.proof is Proof.OUT_OF_SIGHT:
                unseen.append(record)
            elif sighting and sighting.proof is not Proof.PRESENT:
                finding = _blocked(certificate, record, sighting)
                yield evidence.at(
                    claim.stack, claim.instance.address, CertificateKey(certificate.arn), finding
                )
        if unseen:
            finding = _out_of_sight(certificate, unseen)
            yield evidence.at(claim.stack, claim.instance.address, CertificateKey(certificate.arn), finding)


def _names_in_deleted_zones(inventory: Inventory) -> set[str]:
    homeless = (claim for claim in inventory.of_type(catalog.RECORD) if inventory.zone_of(claim.key) is None)
    return {c.key.name for c in homeless if isinstance(c.key, RecordKey) and inventory.live(c) is ABSENT}


def _blocked(certificate: Certificate, record: ValidationRecord, sighting: Sighting) -> Finding:
    problem = f"its validation record for {record.domain} {_STATES[sighting.proof]}"
    if certificate.status == PENDING:
        summary = f"{capital(str(certificate))} is stuck pending: {problem}. ACM gives up after 72 hours."
    else:
        dates = f"Renewal starts on {certificate.renewal_starts}, and it expires on {certificate.expires}."
        summary = f"{capital(str(certificate))} cannot renew: {problem}. {dates}"
    # With no public zone in sight, the record may also be with another DNS host.
    sure = sighting.zone is not None or certificate.status == PENDING or sighting.proof is Proof.MISSING
    where = f"zone {sighting.zone.name} ({sighting.zone.id})" if sighting.zone else "the domain's public DNS"
    return Finding(
        outcome=Outcome.OUTAGE,
        confidence=Confidence.CERTAIN if sure else Confidence.CONDITIONAL,
        condition=None if sure else "the domain's public DNS, which is in no audited account, lacks it too",
        severity=Severity.HIGH if certificate.in_use_by else Severity.LOW,
        summary=summary,
        attribute=f"validation record for {record.domain}",
        deadline=certificate.expires,
        dependants=certificate.in_use_by,
        fix=f"Put this record into {where}. If a state owns it, applying that state does so.",
        snippet=f"{record.name}. CNAME {record.value}.",
        cause=certificate.arn,
    )


def _out_of_sight(certificate: Certificate, records: list[ValidationRecord]) -> Finding:
    domains = listing(record.domain for record in records)
    return Finding(
        outcome=Outcome.OUTAGE,
        confidence=Confidence.HINT,
        severity=Severity.LOW,
        summary=(
            f"The validation records of {certificate} were not checked: "
            f"the DNS for {domains} is in no audited account."
        ),
        condition="add the account that has the zone, with --assume-role",
        fix="If the DNS is hosted elsewhere, check there that the records exist.",
        snippet="\n".join(f"{record.name}. CNAME {record.value}." for record in records),
        cause="DNS out of sight",
    )


CHECK = Check(
    slug="renewal-blocked",
    outcome=Outcome.OUTAGE,
    summary="A certificate's validation record is missing, wrong or only in a private zone.",
    explanation="""
        ACM needs the validation CNAME in public DNS to issue a certificate, and again at every renewal.
        Nothing breaks when the record goes; the site breaks months later, on the day of expiry, which is
        the finding's deadline.

        Put the record back. Where no audited account has the domain's zone, the finding is a hint that
        says only that the record was not checked.
    """,
    needs=(Need.OWNED, Need.VALIDATION_RECORDS),
    run=find,
)
