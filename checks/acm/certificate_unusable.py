from collections.abc import Iterator
from datetime import datetime, timedelta

from auditor.checks.base import Check, Evidence
from auditor.inventory.fetch import Need
from auditor.model.finding import Confidence, Finding, Outcome, Severity
from auditor.model.keys import CertificateKey
from auditor.services import catalog
from auditor.services.acm.certificate import ISSUED, PENDING, Certificate
from auditor.services.acm.proof import Proof, look_up
from auditor.terraform.snippets import command

from ..acm.certificates import certificates
from ..wording import capital

_SLOWEST_ISSUANCE = timedelta(hours=6)
_WARNING = timedelta(days=30)
_DEAD = {
    "EXPIRED": "has expired",
    "REVOKED": "has been revoked",
    "VALIDATION_TIMED_OUT": "was never validated",
}


def find(evidence: Evidence) -> Iterator[Finding]:
    for claim, certificate in certificates(evidence):
        if not (trouble := _trouble(certificate, evidence)):
            continue
        lasts = certificate.status == ISSUED and not _has_expired(certificate, evidence.now)
        replaceable = claim.kind is catalog.CERTIFICATE and certificate.managed
        finding = Finding(
            outcome=Outcome.OUTAGE,
            confidence=Confidence.CERTAIN,
            severity=(Severity.HIGH if lasts else Severity.CRITICAL)
            if certificate.in_use_by
            else Severity.LOW,
            summary=f"{capital(str(certificate))} {trouble}.",
            deadline=certificate.expires if lasts else None,
            dependants=certificate.in_use_by,
            fix="Check its validation and CAA records, then replace it."
            if certificate.managed
            else "Import or issue a new one.",
            snippet=command("apply", f"-replace={claim.instance.address}") if replaceable else None,
        )
        yield evidence.at(claim.stack, claim.instance.address, CertificateKey(certificate.arn), finding)


def _has_expired(certificate: Certificate, now: datetime) -> bool:
    return certificate.not_after is not None and certificate.not_after <= now


def _trouble(certificate: Certificate, evidence: Evidence) -> str | None:
    now = evidence.now
    if certificate.status == "EXPIRED" or (certificate.status == ISSUED and _has_expired(certificate, now)):
        return f"expired on {certificate.expires}" if _has_expired(certificate, now) else _DEAD["EXPIRED"]
    if certificate.status == PENDING:
        late = certificate.created and now - certificate.created > _SLOWEST_ISSUANCE
        sightings = (
            look_up(record, evidence.inventory.cloud.route53) for record in certificate.validation_records
        )
        unexplained = all(found and found.proof in (Proof.PRESENT, Proof.OUT_OF_SIGHT) for found in sightings)
        return (
            f"has been pending since {certificate.created:%Y-%m-%d %H:%M} UTC"
            if late and unexplained
            else None
        )
    if certificate.status != ISSUED:
        reason = f" ({certificate.failure})" if certificate.failure else ""
        return _DEAD.get(certificate.status, f"is {certificate.status}") + reason
    if certificate.not_after and certificate.not_after - now < _WARNING and certificate.in_use_by:
        why = "ACM has not renewed it" if certificate.managed else "ACM does not renew one of its kind"
        return f"expires on {certificate.expires}, and {why}"
    return None


CHECK = Check(
    slug="certificate-unusable",
    outcome=Outcome.OUTAGE,
    summary="A certificate is expired, failed, revoked, stuck pending, or about to expire.",
    explanation="""
        A certificate that is not issued cannot be attached, and one that has expired breaks whatever uses
        it. ACM never revives one: it has to be replaced. A pending one counts as stuck after six hours,
        and one in use is reported from 30 days before its end, by when ACM should have renewed it.

        The severity is low if nothing uses the certificate.
    """,
    needs=(Need.OWNED, Need.VALIDATION_RECORDS),
    run=find,
)
