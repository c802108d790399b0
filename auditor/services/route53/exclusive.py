"""The record sets that `aws_route53_records_exclusive` lists: as the API spells them, in snake case."""

from typing import Any

from auditor.model.attributes import Attributes, blocks, text
from auditor.model.diff import Values
from auditor.model.keys import RecordKey
from auditor.model.unknown import UNKNOWN, is_known
from auditor.services.route53.record import bare_id, record_from_api, record_key

_IRREGULAR = {
    "ttl": "TTL",
    "dns_name": "DNSName",
    "aws_region": "AWSRegion",
    "geolocation": "GeoLocation",
    "geoproximity_location": "GeoProximityLocation",
}


def listed_api_records(attributes: Attributes) -> list[Attributes]:
    return [_in_api_spelling(item) for item in blocks(attributes, "resource_record_set")]


def listed_records(attributes: Attributes) -> dict[RecordKey, Values] | None:
    """None unless the whole list is known, since anything left out of it is deleted."""
    zone_id, listed = bare_id(text(attributes, "zone_id")), attributes.get("resource_record_set")
    if not zone_id or listed is UNKNOWN or (isinstance(listed, list) and UNKNOWN in listed):
        return None
    found = {}
    for record in listed_api_records(attributes):
        identity = [record.get("Name"), record.get("Type"), record.get("SetIdentifier", "")]
        if not all(isinstance(part, str) for part in identity):
            return None
        values = record_from_api(record if is_known(record) else {"Type": record["Type"]})
        found[record_key(zone_id, record)] = values if is_known(record) else dict.fromkeys(values, UNKNOWN)
    return found


def _in_api_spelling(attributes: Attributes) -> Attributes:
    record: dict[str, Any] = {}
    for name, value in attributes.items():
        nested = [_in_api_spelling(item) for item in blocks(attributes, name)]
        if nested:
            value = nested if name == "resource_records" else nested[0]
        if value not in (None, "", []):
            record[_IRREGULAR.get(name) or name.title().replace("_", "")] = value
    return record
