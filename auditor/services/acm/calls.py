"""The ACM calls, each giving plain JSON."""

from typing import Any

import msgspec

from auditor.aws.errors import AwsError
from auditor.aws.gateway import Aws
from auditor.model.keys import arn_account, arn_region
from auditor.model.presence import ABSENT, Reading
from auditor.services.acm import operations  # noqa: F401 - it declares these calls
from auditor.services.acm.certificate import CERTIFICATE


def describe_certificate(aws: Aws, arn: str) -> Reading[Any]:
    detail = _about(aws, "DescribeCertificate", arn, "Certificate")
    return aws.marked(detail, CERTIFICATE, "acm", "CertificateDetail") if isinstance(detail, dict) else detail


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


def list_certificates(aws: Aws, account: str, region: str, *, n2: bool = False) -> list[Any]:
    """By default ACM leaves out most key types and ACME's keys. It lists those of its N2 roots only apart."""
    parameters: Any = aws.parameters("acm", "ListCertificates")
    filters = {"Includes": {"keyTypes": parameters["Includes"].members["keyTypes"].member.enum}}
    if "CertificateKeyPairOrigins" in parameters:
        filters["CertificateKeyPairOrigins"] = parameters["CertificateKeyPairOrigins"].member.enum
    if n2:
        if "RootHierarchyTypes" not in parameters:
            return []
        filters["RootHierarchyTypes"] = parameters["RootHierarchyTypes"].member.enum
    try:
        pages = list(aws.pages(account, "acm", "ListCertificates", region, MaxItems=1000, **filters))
    except AwsError as error:
        if not error.region_disabled:
            raise
        return []
    return [msgspec.to_builtins(item) for page in pages for item in page.get("CertificateSummaryList", [])]
