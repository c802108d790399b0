"""CloudTrail's events of Route 53, cut down to what `why` needs. No key id or token is kept."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from auditor.model.incident import ApiCall
from auditor.model.keys import RecordKey
from auditor.services.route53.record import ApiRecord, bare_id, record_key
from auditor.why.cloudtrail.user_agents import TERRAFORM, client_of

CHANGE_RECORDS, DELETE_ZONE = "ChangeResourceRecordSets", "DeleteHostedZone"
# What the provider's record and zone resources say of a batch. Its exclusive list says nothing.
DESTROY_COMMENT, WRITE_COMMENT = "Deleted by Terraform", "Managed by Terraform"

_API_NAMES = {
    name.lower(): name
    for name in (
        *("Name", "Type", "SetIdentifier", "TTL", "ResourceRecords", "Value", "HealthCheckId"),
        *("AliasTarget", "HostedZoneId", "DNSName", "EvaluateTargetHealth"),
        *("Weight", "Region", "Failover", "MultiValueAnswer"),
        *("GeoLocation", "ContinentCode", "CountryCode", "SubdivisionCode"),
        *("GeoProximityLocation", "AWSRegion", "LocalZoneGroup", "Bias"),
        *("Coordinates", "Latitude", "Longitude", "CidrRoutingConfig", "CollectionId", "LocationName"),
    )
}


class RecordChange(Struct, frozen=True):
    action: str
    record: dict[str, Any]


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    name: str
    account: str
    zone_id: str
    act: ApiCall
    comment: str | None = None
    error: str | None = None
    changes: tuple[RecordChange, ...] = ()

    @cached_property
    def outcome(self) -> dict[RecordKey, RecordChange]:
        """The last change to each key, so that a DELETE and a CREATE in one batch are a write."""
        return {record_key(self.zone_id, change.record): change for change in self.changes}

    def deletes(self, key: RecordKey) -> bool:
        return not self.error and key in self.outcome and self.outcome[key].action == "DELETE"

    def record(self, key: RecordKey) -> ApiRecord:
        return self.outcome[key].record


def event_from(summary: Mapping[str, Any], account: str) -> Event | None:
    """None for an event of another kind. Raises ValueError for one that cannot be understood."""
    if summary.get("EventName") not in (CHANGE_RECORDS, DELETE_ZONE):
        return None
    try:
        logged = _lowered(json.loads(summary["CloudTrailEvent"]))
        if logged.get("errorcode") and not logged.get("requestparameters"):
            return None  # a denied call is logged without its request
        return msgspec.convert(_fields(logged, account), Event)
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("not a Route 53 event") from error


def _fields(logged: dict[str, Any], account: str) -> dict[str, Any]:
    request = logged["requestparameters"]
    batch = request.get("changebatch") or {}
    changes = [
        {"action": change["action"].upper(), "record": _record_set(change["resourcerecordset"])}
        for change in batch.get("changes") or ()
    ]
    return {
        "name": logged["eventname"],
        "account": account,
        "zone_id": bare_id(request.get("hostedzoneid") or request["id"]),
        "act": _act(logged),
        "comment": batch.get("comment"),
        "error": logged.get("errorcode"),
        "changes": changes,
    }


def _act(logged: dict[str, Any]) -> dict[str, Any]:
    identity = logged.get("useridentity") or {}
    service, arn = identity.get("invokedby"), identity.get("arn") or ""
    from_console = str(logged.get("sessioncredentialfromconsole")).lower() == "true"
    via, client = client_of(logged.get("useragent") or "", from_console, service)
    time = datetime.fromisoformat(logged["eventtime"])
    return {
        "time": time.replace(tzinfo=time.tzinfo or UTC),
        "by": arn or service or identity.get("accountid") or "an unnamed principal",
        "terraform": via == TERRAFORM,
        "via": via,
        "client": client,
        "session": arn.rpartition("/")[2] if ":assumed-role/" in arn or ":federated-user/" in arn else None,
        "source_identity": (identity.get("sessioncontext") or {}).get("sourceidentity"),
        "source_address": logged.get("sourceipaddress"),
        "event_id": logged["eventid"],
    }


def _record_set(logged: dict[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = _in_api_spelling(logged)
    texts = [record["Name"], record["Type"], *(item["Value"] for item in record.get("ResourceRecords", ()))]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("not a record set")
    return record


def _lowered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lowered(item) for key, item in value.items()}
    return [_lowered(item) for item in value] if isinstance(value, list) else value


def _in_api_spelling(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: _in_api_spelling(value[key])
            for key, name in _API_NAMES.items()
            if value.get(key) not in (None, "", [], {})
        }
    return [_in_api_spelling(item) for item in value] if isinstance(value, list) else value
