"""The reads of CloudFront."""

from collections.abc import Mapping
from typing import Any

from auditor.aws.operations import MARKER, Operation, Paging, Probe, scan_read

_ONE = Probe({"MaxItems": "1"})


def _on_a_distribution(parameter: str, member: str) -> Probe:
    def naming(page: Mapping[str, Any]) -> dict[str, Any]:
        return {parameter: page["DistributionList"]["Items"][0][member]}

    return Probe(after="ListDistributions", naming=naming)


def listing_of(name: str, holder: str, *, optional: bool = True) -> Operation:
    """Declare a listing whose items and markers are inside the member `holder`."""
    paging = Paging(MARKER.markers, within=holder)
    return scan_read("cloudfront", name, holder, paging, probe=_ONE, optional=optional)


LIST_DISTRIBUTIONS = listing_of("ListDistributions", "DistributionList", optional=False)
GET_CONFIG = scan_read(
    "cloudfront", "GetDistributionConfig", "DistributionConfig", probe=_on_a_distribution("Id", "Id")
)
LIST_TAGS = scan_read("cloudfront", "ListTagsForResource", probe=_on_a_distribution("Resource", "ARN"))
LIST_TENANTS = scan_read(
    "cloudfront", "ListDistributionTenants", None, MARKER, probe=Probe({"MaxItems": 1}), optional=True
)
GET_VPC_ORIGIN = scan_read(
    "cloudfront",
    "GetVpcOrigin",
    "VpcOrigin",
    probe=Probe(after="ListVpcOrigins", naming=lambda page: {"Id": page["VpcOriginList"]["Items"][0]["Id"]}),
    optional=True,
)
