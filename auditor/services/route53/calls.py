"""The Route 53 calls, each giving plain JSON."""

from typing import Any

from auditor.aws.errors import AwsError
from auditor.aws.gateway import Aws
from auditor.model.names import canonical_name, escaped_name
from auditor.model.presence import ABSENT, ELSEWHERE, Reading, Unread
from auditor.model.report import Problem
from auditor.services.route53 import operations  # noqa: F401 - it declares these calls
from auditor.services.route53.zone import ZONE

_LOOKUP_PAGE = "25"


def list_zones(aws: Aws, account: str) -> list[Any]:
    return [zone for page in aws.pages(account, "route53", "ListHostedZones") for zone in page["HostedZones"]]


def get_zone(aws: Aws, account: str, zone_id: str) -> Reading[Any]:
    try:
        reply = aws.call(account, "route53", "GetHostedZone", Id=zone_id)
    except AwsError as error:
        if error.code == "NoSuchHostedZone":
            return ABSENT
        raise
    return aws.marked(reply, ZONE, "route53", "GetHostedZoneResponse") | {"Account": account}


def get_unlisted_zone(aws: Aws, account: str, zone_id: str) -> Reading[Any]:
    """A zone that none of our accounts lists is gone, or is another account's and so denied."""
    try:
        return get_zone(aws, account, zone_id)
    except AwsError as error:
        if error.denied:
            return ELSEWHERE
        raise


def list_records(aws: Aws, account: str, zone_id: str, size: int, name: str | None = None) -> Reading[Any]:
    """The whole zone, or the records at one name. A page that fails makes all of it fail.

    `size` is the number of record sets that the list of zones gave for it.
    """
    start = {"StartRecordName": escaped_name(name), "MaxItems": _LOOKUP_PAGE} if name else {}
    records: list[Any] = []
    try:
        for page in aws.pages(account, "route53", "ListResourceRecordSets", HostedZoneId=zone_id, **start):
            found = page.get("ResourceRecordSets", [])
            records += (item for item in found if not name or canonical_name(item["Name"]) == name)
            if name and found and canonical_name(page.get("NextRecordName", "")) != name:
                break
    except AwsError as error:
        if error.code == "NoSuchHostedZone":
            return ABSENT
        raise
    # A zone's size can be a moment old, but its SOA cannot be deleted.
    if not name and len(records) < size and not any(item["Type"] == "SOA" for item in records):
        message = f"Route 53 listed zone {zone_id} without its SOA, so the listing is not whole."
        fix = "Run again. If it persists, check any proxy and AWS_ENDPOINT_URL."
        return Unread(Problem(message=message, fix=fix, account=account, service="route53"))
    return records


def list_health_checks(aws: Aws, account: str) -> dict[str, Any]:
    pages = aws.pages(account, "route53", "ListHealthChecks", MaxItems="1000")
    return {check["Id"]: check["HealthCheckConfig"] for page in pages for check in page["HealthChecks"]}


def list_tags(aws: Aws, account: str, kind: str, ids: list[str]) -> dict[str, Reading[Any]]:
    try:
        reply = aws.call(account, "route53", "ListTagsForResources", ResourceType=kind, ResourceIds=ids)
    except AwsError as error:
        if error.code not in ("NoSuchHostedZone", "NoSuchHealthCheck"):
            raise
        # One that was deleted since it was listed fails the whole batch.
        if len(ids) == 1:
            return {ids[0]: ABSENT}
        return {one: list_tags(aws, account, kind, [one])[one] for one in ids}
    tags = {item["ResourceId"].rpartition("/")[2]: item.get("Tags", []) for item in reply["ResourceTagSets"]}
    return {one: tags.get(one, []) for one in ids}
