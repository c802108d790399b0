"""Try each permission of an account with the smallest real call."""

from collections.abc import Callable, Collection
from typing import Any

from auditor.aws.errors import AwsError, ErrorKind
from auditor.aws.gateway import Aws

Outcomes = dict[tuple[str, str], AwsError | None]
"""By service and operation: the failure, or None for a call that worked. One that was not tried is absent."""

_NO_REPLICATION = "ReplicationConfigurationNotFoundError"
_GONE = ("NoSuch", "ResourceNotFound")


class Prober:
    def __init__(self, aws: Aws, account: str) -> None:
        self._aws = aws
        self._account = account
        self.outcomes: Outcomes = {}

    def try_services(self, services: Collection[str]) -> None:
        """All but S3, whose buckets cannot be listed."""
        probes: dict[str, Callable[[], object]] = {
            "route53": self._route53,
            "acm": self._acm,
            "cloudfront": self._cloudfront,
            "ec2": lambda: self._try("ec2", "DescribeRegions"),
            "cloudtrail": self._cloudtrail,
        }
        self._aws.each(lambda probe: probe(), [probes[name] for name in probes if name in services])

    def try_bucket(self, bucket: str) -> None:
        for operation in ("GetBucketReplication", "GetBucketVersioning"):
            self._try("s3", operation, Bucket=bucket)

    def _try(self, service: str, operation: str, region: str | None = None, /, **params: Any) -> Any:
        try:
            answer = self._aws.call(self._account, service, operation, region, **params)
        except AwsError as error:
            if error.code == _NO_REPLICATION:
                self.outcomes.setdefault((service, operation), None)
            elif not _says_nothing(error):
                self.outcomes[service, operation] = error
            return {}
        self.outcomes.setdefault((service, operation), None)
        return answer

    def _route53(self) -> None:
        tagged = None
        for check in self._try("route53", "ListHealthChecks", MaxItems="1").get("HealthChecks", ()):
            self._try("route53", "GetHealthCheck", HealthCheckId=check["Id"])
            tagged = "healthcheck", check["Id"]
        for zone in self._try("route53", "ListHostedZones", MaxItems="1").get("HostedZones", ()):
            zone_id = zone["Id"].rpartition("/")[2]
            self._try("route53", "GetHostedZone", Id=zone_id)
            self._try("route53", "ListResourceRecordSets", HostedZoneId=zone_id, MaxItems="1")
            tagged = "hostedzone", zone_id
        if tagged:
            self._try("route53", "ListTagsForResources", ResourceType=tagged[0], ResourceIds=[tagged[1]])

    def _acm(self) -> None:
        filters: Any = self._aws.parameters("acm", "ListCertificates")["Includes"]
        every_key = {"keyTypes": filters.members["keyTypes"].member.enum}

        def try_region(region: str) -> None:
            listing = self._try("acm", "ListCertificates", region, MaxItems=1, Includes=every_key)
            for certificate in listing.get("CertificateSummaryList", ()):
                for operation in ("DescribeCertificate", "ListTagsForCertificate"):
                    self._try("acm", operation, region, CertificateArn=certificate["CertificateArn"])

        self._aws.each(try_region, self._aws.regions(self._account))

    def _cloudfront(self) -> None:
        listing = self._try("cloudfront", "ListDistributions", MaxItems="1").get("DistributionList", {})
        for distribution in listing.get("Items", ()):
            self._try("cloudfront", "GetDistributionConfig", Id=distribution["Id"])
            self._try("cloudfront", "ListTagsForResource", Resource=distribution["ARN"])

    def _cloudtrail(self) -> None:
        self._try("cloudtrail", "LookupEvents", self._aws.global_region(self._account), MaxResults=1)


def _says_nothing(error: AwsError) -> bool:
    """Of the permission, that is: the object has gone since it was named, or the region is not in use."""
    return error.region_disabled or (error.cause is ErrorKind.ANSWER and error.code.startswith(_GONE))


def try_bucket(aws: Aws, bucket: str) -> dict[str, Outcomes]:
    """By account: the outcomes in the one that can read the bucket, or else in all of them.

    A bucket's name does not say whose it is, and S3 denies every other account.
    """
    refusals = {}
    for account in aws.accounts:
        prober = Prober(aws, account)
        prober.try_bucket(bucket)
        if not prober.outcomes or None in prober.outcomes.values():
            return {account: prober.outcomes}
        refusals[account] = prober.outcomes
    return refusals
