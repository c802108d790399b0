"""The reads of Route 53."""

from collections.abc import Mapping
from typing import Any

from auditor.aws.operations import MARKER, Paging, Probe, scan_read
from auditor.services.route53.record import bare_id

_ONE = {"MaxItems": "1"}
_RECORDS = Paging({f"StartRecord{part}": f"NextRecord{part}" for part in ("Name", "Type", "Identifier")})


def _first_zone(page: Mapping[str, Any]) -> str:
    return bare_id(page["HostedZones"][0]["Id"])


def _first_public_zone(page: Mapping[str, Any]) -> dict[str, str]:
    public = [zone for zone in page["HostedZones"] if not zone.get("Config", {}).get("PrivateZone")]
    return {"HostedZoneId": bare_id(public[0]["Id"])}


def _on_a_zone(parameter: str, **params: str) -> Probe:
    return Probe(params, "ListHostedZones", lambda page: {parameter: _first_zone(page)})


LIST_ZONES = scan_read("route53", "ListHostedZones", "HostedZones", MARKER, probe=Probe())
GET_ZONE = scan_read("route53", "GetHostedZone", "HostedZone", probe=_on_a_zone("Id"))
LIST_RECORDS = scan_read(
    "route53",
    "ListResourceRecordSets",
    "ResourceRecordSets",
    _RECORDS,
    probe=_on_a_zone("HostedZoneId", **_ONE),
)
LIST_TAGS = scan_read(
    "route53",
    "ListTagsForResources",
    "ResourceTagSets",
    probe=Probe(
        {"ResourceType": "hostedzone"}, "ListHostedZones", lambda page: {"ResourceIds": [_first_zone(page)]}
    ),
)
LIST_HEALTH_CHECKS = scan_read("route53", "ListHealthChecks", "HealthChecks", MARKER, probe=Probe(_ONE))
GET_HEALTH_CHECK = scan_read(
    "route53",
    "GetHealthCheck",
    "HealthCheck",
    probe=Probe(
        after="ListHealthChecks", naming=lambda page: {"HealthCheckId": page["HealthChecks"][0]["Id"]}
    ),
)
LIST_DELEGATION_SETS = scan_read(
    "route53", "ListReusableDelegationSets", "DelegationSets", MARKER, probe=Probe(_ONE), optional=True
)
GET_DNSSEC = scan_read(
    "route53",
    "GetDNSSEC",
    "Status",
    probe=Probe(after="ListHostedZones", naming=_first_public_zone),
    optional=True,
)
