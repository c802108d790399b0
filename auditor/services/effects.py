"""Which effects belong to which change."""

from auditor.services import catalog
from auditor.services.acm.effects import CertificateEffects, ValidationEffects
from auditor.services.acm.users import HolderEffects, held_certificates
from auditor.services.cloudfront.effects import PART_TYPES, DistributionEffects, PartEffects
from auditor.services.route53.effects import ExclusiveEffects, RecordEffects, ZoneEffects
from auditor.services.s3.effects import BucketEffects, ReplicationEffects, VersioningEffects
from auditor.services.simulated import Effects
from auditor.terraform.change import Change

EFFECTS: dict[str, Effects] = {
    catalog.RECORD.name: RecordEffects(),
    catalog.ZONE.name: ZoneEffects(),
    catalog.EXCLUSIVE.name: ExclusiveEffects(),
    catalog.CERTIFICATE.name: CertificateEffects(),
    catalog.VALIDATION.name: ValidationEffects(),
    catalog.DISTRIBUTION.name: DistributionEffects(),
    catalog.BUCKET.name: BucketEffects(),
    catalog.REPLICATION.name: ReplicationEffects(),
    catalog.VERSIONING: VersioningEffects(),
    **dict.fromkeys(PART_TYPES, PartEffects()),
}
_HOLDER = HolderEffects()


def effects_of(change: Change) -> Effects | None:
    """None for a change that matters only for the order of others."""
    if change.mode != "managed" or not (change.writes or change.destroys):
        return None
    return EFFECTS.get(change.type) or (_HOLDER if held_certificates(change.before) else None)
