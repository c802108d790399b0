"""The certificates that the states answer for."""

from collections.abc import Iterator

from auditor.checks.base import Evidence
from auditor.inventory.claims import Claim
from auditor.model.attributes import text
from auditor.services import catalog
from auditor.services.acm.certificate import Certificate


def certificates(evidence: Evidence) -> Iterator[tuple[Claim, Certificate]]:
    """Each once, with the resource that owns it, or else one that uses it."""
    inventory, seen = evidence.inventory, set()
    for claim in inventory.of_type(catalog.CERTIFICATE, catalog.VALIDATION, catalog.DISTRIBUTION):
        arn = str(claim.key)
        if claim.kind is catalog.DISTRIBUTION and isinstance(live := inventory.live(claim), dict):
            arn = text(live["viewer_certificate"] or {}, "acm_certificate_arn")
        if arn not in seen and (certificate := inventory.cloud.acm.certificates.get(arn)):
            seen.add(arn)
            yield claim, certificate
