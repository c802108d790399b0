"""The rows and operations of CloudFront and S3. A row in a service's own folder takes its place."""

from auditor.aws.operations import Paging, Probe, scan_read
from auditor.model.finding import Severity
from auditor.services.cloudfront.effects import PART_TYPES, DistributionEffects, PartEffects
from auditor.services.cloudfront.quirks import DISTRIBUTION_QUIRKS
from auditor.services.cloudfront.resources import DistributionResource
from auditor.services.replacement import Forces
from auditor.services.resource_type import UnauditedType
from auditor.services.s3.effects import BucketEffects, ReplicationEffects, VersioningEffects
from auditor.services.s3.quirks import BUCKET_QUIRKS, REPLICATION_QUIRKS
from auditor.services.s3.resources import BucketResource, ReplicationResource
from auditor.services.tag_quirks import TAG_QUIRKS

scan_read(
    "cloudfront",
    "ListDistributions",
    "DistributionList",
    Paging({"Marker": "NextMarker"}, within="DistributionList"),
    probe=Probe({"MaxItems": "1"}),
)
scan_read(
    "cloudfront",
    "GetDistributionConfig",
    "DistributionConfig",
    probe=Probe(
        after="ListDistributions", naming=lambda page: {"Id": page["DistributionList"]["Items"][0]["Id"]}
    ),
)
scan_read(
    "cloudfront",
    "ListTagsForResource",
    probe=Probe(
        after="ListDistributions",
        naming=lambda page: {"Resource": page["DistributionList"]["Items"][0]["ARN"]},
    ),
)
# With no probe, doctor tries an operation of S3 on a bucket that a state names.
scan_read("s3", "GetBucketReplication", action="s3:GetReplicationConfiguration", probe=None)
scan_read("s3", "GetBucketVersioning", probe=None)

ROWS = (
    DistributionResource(
        name="aws_cloudfront_distribution",
        service="cloudfront",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[Forces("staging")],
        requests=(),
        effects=DistributionEffects(),
        quirks=[*DISTRIBUTION_QUIRKS, *TAG_QUIRKS],
    ),
    *(
        UnauditedType(
            name=name,
            service="cloudfront",
            gone_severity=Severity.MEDIUM,
            id_names_account=False,
            replacement=(),
            requests=(),
            effects=PartEffects(),
            quirks=(),
        )
        for name in PART_TYPES
    ),
    BucketResource(
        name="aws_s3_bucket",
        service="s3",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[Forces("bucket", kept_when_unwritten=True)],
        requests=(),
        effects=BucketEffects(),
        quirks=[*BUCKET_QUIRKS, *TAG_QUIRKS],
    ),
    ReplicationResource(
        name="aws_s3_bucket_replication_configuration",
        service="s3",
        gone_severity=Severity.CRITICAL,
        id_names_account=True,
        replacement=[Forces("bucket")],
        requests=(),
        effects=ReplicationEffects(),
        quirks=REPLICATION_QUIRKS,
    ),
    UnauditedType(
        name="aws_s3_bucket_versioning",
        service="s3",
        gone_severity=Severity.MEDIUM,
        id_names_account=True,
        replacement=[Forces("bucket")],
        requests=(),
        effects=VersioningEffects(),
        quirks=(),
    ),
)
