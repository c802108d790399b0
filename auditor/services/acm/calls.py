"""The ACM calls, each giving plain JSON."""

from collections.abc import Iterator
from typing import Any

import msgspec

from auditor.aws.errors import AwsError
from auditor.aws.gateway import Aws
from auditor.model.keys import arn_account, arn_region
from auditor.model.presence import ABSENT, Reading
from auditor.services.acm import operations  # noqa: F401 - it declares these calls


def describe_certificate(aws: Aws, arn: str) -> Reading[Any]:
    return _about(aws, "DescribeCertificate", arn, "Certificate")


def list_tags(aws: Aws, arn: str) -> Reading[Any]:
    return _about(aws, "ListTagsForCertificate", arn, "Tags")


def _about(aws: Aws, operation: str, arn: str, field: str) -> Reading[Any]:
    try:
        reply = aws.call(arn_account(arn), "acm", operation, arn_region(arn), CertificateArn=arn)
    except AwsError as error:
        if error.code == "ResourceNotFoundException":
            return ABSENT
        raise
    return msgspec.to_builtins(reply.get(field, []))


def list_certificates(aws: Aws, account: str, region: str) -> list[Any]:
    found: dict[str, Any] = {}
    try:
        for filters in _filters_that_hide_nothing(aws):
            for page in aws.pages(account, "acm", "ListCertificates", region, MaxItems=1000, **filters):
                found |= {item["CertificateArn"]: item for item in page.get("CertificateSummaryList", [])}
    except AwsError as error:
        if not error.region_disabled:
            raise
    return [msgspec.to_builtins(item) for item in found.values()]


def _filters_that_hide_nothing(aws: Aws) -> Iterator[dict[str, Any]]:
    """By default ACM leaves out most key types, ACME keys and, but for a listing of their own, N2 roots."""
    parameters: Any = aws.parameters("acm", "ListCertificates")
    filters: dict[str, Any] = {
        "Includes": {"keyTypes": parameters["Includes"].members["keyTypes"].member.enum}
    }
    if origins := parameters.get("CertificateKeyPairOrigins"):
        filters["CertificateKeyPairOrigins"] = origins.member.enum
    yield filters
    if roots := parameters.get("RootHierarchyTypes"):
        yield filters | {"RootHierarchyTypes": roots.member.enum}
