"""Every resource type that is audited."""

from auditor.services.acm.resources import CertificateResource, ValidationResource
from auditor.services.cloudfront.resources import DistributionResource
from auditor.services.resource_type import ResourceType
from auditor.services.route53.resources import (
    AssociationResource,
    ExclusiveResource,
    HealthCheckResource,
    RecordResource,
    ZoneResource,
)
from auditor.services.s3.resources import BucketResource, ReplicationResource
from auditor.terraform.change import Change

RECORD = RecordResource()
ZONE = ZoneResource()
ASSOCIATION = AssociationResource()
HEALTH_CHECK = HealthCheckResource()
EXCLUSIVE = ExclusiveResource()
CERTIFICATE = CertificateResource()
VALIDATION = ValidationResource()
DISTRIBUTION = DistributionResource()
BUCKET = BucketResource()
REPLICATION = ReplicationResource()

TYPES: dict[str, ResourceType] = {
    kind.name: kind
    for kind in (
        *(RECORD, ZONE, ASSOCIATION, HEALTH_CHECK, EXCLUSIVE),
        *(CERTIFICATE, VALIDATION, DISTRIBUTION, BUCKET, REPLICATION),
    )
}
VERSIONING = "aws_s3_bucket_versioning"

REPLACED_LIKE = TYPES | {VERSIONING: REPLICATION}
"""Whose rules say when a resource is replaced. Versioning is not audited, and is tied to its bucket alike."""


def touches_claims(change: Change) -> bool:
    return change.mode == "managed" and change.type in TYPES and TYPES[change.type].is_touched_by(change)
