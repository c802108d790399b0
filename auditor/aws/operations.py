"""Every AWS operation that tfaudit may call. The guard, the IAM policy and doctor derive from this list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Feature(StrEnum):
    SCAN = "scan"
    WHY = "why"
    INVENTORY = "inventory"
    S3_STATES = "s3-states"
    STATE_HISTORY = "state-history"
    LOCK_TABLE = "lock-table"
    ROLES = "roles"
    ORGANIZATION = "organization"


@dataclass(frozen=True, slots=True)
class Paging:
    markers: Mapping[str, str]
    """For each parameter that continues a listing, the member of the previous page that holds its value."""
    within: str | None = None
    """The member that holds the markers, if they are not at the top."""


@dataclass(frozen=True, slots=True)
class Operation:
    service: str
    name: str
    action: str
    feature: Feature
    result: str | None = None
    """A member that every real answer has. botocore reads a proxy's error page as an empty answer."""
    paging: Paging | None = field(default=None, compare=False)
    version_action: str | None = None
    """The IAM action when the call names a version."""
    optional: bool = False
    """The audit is complete without it."""
    needs_grant: bool = True


_MARKER = Paging({"Marker": "NextMarker"})
_TOKEN = Paging({"NextToken": "NextToken"})
_RECORDS = Paging({f"StartRecord{part}": f"NextRecord{part}" for part in ("Name", "Type", "Identifier")})
_DISTRIBUTIONS = Paging({"Marker": "NextMarker"}, within="DistributionList")
_OBJECTS = Paging({"ContinuationToken": "NextContinuationToken"})
_VERSIONS = Paging({"KeyMarker": "NextKeyMarker", "VersionIdMarker": "NextVersionIdMarker"})


def _scan(service: str, name: str, result: str | None = None, paging: Paging | None = None) -> Operation:
    """An operation of the scan whose IAM action has the same name."""
    return Operation(service, name, f"{service}:{name}", Feature.SCAN, result, paging)


OPERATIONS = (
    Operation(
        "sts", "GetCallerIdentity", "sts:GetCallerIdentity", Feature.SCAN, "Account", needs_grant=False
    ),
    _scan("route53", "ListHostedZones", "HostedZones", _MARKER),
    _scan("route53", "GetHostedZone", "HostedZone"),
    _scan("route53", "ListResourceRecordSets", "ResourceRecordSets", _RECORDS),
    _scan("route53", "ListTagsForResources", "ResourceTagSets"),
    _scan("route53", "ListHealthChecks", "HealthChecks", _MARKER),
    _scan("route53", "GetHealthCheck", "HealthCheck"),
    _scan("acm", "ListCertificates", "CertificateSummaryList", _TOKEN),
    _scan("acm", "DescribeCertificate", "Certificate"),
    _scan("acm", "ListTagsForCertificate"),
    _scan("cloudfront", "ListDistributions", "DistributionList", _DISTRIBUTIONS),
    _scan("cloudfront", "GetDistributionConfig", "DistributionConfig"),
    _scan("cloudfront", "ListTagsForResource"),
    Operation("s3", "GetBucketReplication", "s3:GetReplicationConfiguration", Feature.SCAN),
    _scan("s3", "GetBucketVersioning"),
    # botocore sends this to find a bucket's region, which a refusal names too.
    Operation("s3", "HeadBucket", "s3:ListBucket", Feature.SCAN, needs_grant=False),
    Operation("ec2", "DescribeRegions", "ec2:DescribeRegions", Feature.SCAN, "Regions", optional=True),
    Operation("cloudtrail", "LookupEvents", "cloudtrail:LookupEvents", Feature.WHY, "Events", _TOKEN),
    Operation(
        "s3",
        "ListBuckets",
        "s3:ListAllMyBuckets",
        Feature.INVENTORY,
        "Buckets",
        Paging({"ContinuationToken": "ContinuationToken"}),
    ),
    Operation("s3", "ListObjectsV2", "s3:ListBucket", Feature.S3_STATES, "IsTruncated", _OBJECTS),
    Operation("s3", "GetObject", "s3:GetObject", Feature.S3_STATES, version_action="s3:GetObjectVersion"),
    Operation("s3", "HeadObject", "s3:GetObject", Feature.S3_STATES, version_action="s3:GetObjectVersion"),
    Operation("s3", "ListObjectVersions", "s3:ListBucketVersions", Feature.STATE_HISTORY, paging=_VERSIONS),
    Operation("dynamodb", "GetItem", "dynamodb:GetItem", Feature.LOCK_TABLE),
    Operation("sts", "AssumeRole", "sts:AssumeRole", Feature.ROLES, "Credentials"),
    Operation(
        "organizations",
        "ListAccounts",
        "organizations:ListAccounts",
        Feature.ORGANIZATION,
        "Accounts",
        _TOKEN,
    ),
)

# What botocore's own credential providers call. No IAM policy governs these.
SIGN_IN_OPERATIONS = frozenset(
    {
        ("sts", "AssumeRoleWithWebIdentity"),
        ("sso", "GetRoleCredentials"),
        ("sso-oidc", "CreateToken"),
        ("signin", "CreateOAuth2Token"),
    }
)

GLOBAL_SERVICES = frozenset({"route53", "cloudfront", "organizations"})

BY_NAME = {(operation.service, operation.name): operation for operation in OPERATIONS}
