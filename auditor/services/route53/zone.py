"""The canonical form of a hosted zone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from auditor.model.attributes import Attributes, blocks, text
from auditor.model.diff import Values
from auditor.model.keys import RecordKey
from auditor.model.names import canonical_name
from auditor.model.schema import Blocks, Flag, Schema, Text
from auditor.services.route53.record import bare_id


class _RecoveryFlag(Flag):
    """It takes hours to switch on, and is on its way from the moment it is asked for."""

    def _from_api(self, value: Any) -> Any:
        return super()._from_api(value) or str(value).startswith("ENABLING")


ZONE = Schema(
    [
        Text("name", "HostedZone.Name", fold=canonical_name),
        Text("comment", "HostedZone.Config.Comment"),
        Text("delegation_set_id", "DelegationSet.Id", fold=bare_id),
        _RecoveryFlag(
            "enable_accelerated_recovery", "HostedZone.Features.AcceleratedRecoveryStatus", computed=True
        ),
        Blocks(
            "vpc",
            "VPCs",
            Schema([Text("vpc_id", "VPCId"), Text("vpc_region", "VPCRegion", computed=True)]),
            key="vpc_id",
        ),
    ]
)


@dataclass(frozen=True, slots=True)
class Zone:
    """A zone as it is listed."""

    id: str
    name: str
    private: bool
    account: str
    size: int = 0

    @classmethod
    def from_api(cls, zone: Mapping[str, Any], account: str) -> "Zone":
        private = zone.get("Config", {}).get("PrivateZone", False)
        size = zone.get("ResourceRecordSetCount", 0)
        return cls(bare_id(zone["Id"]), canonical_name(zone["Name"]), private, account, size)

    @classmethod
    def planned(cls, attributes: Attributes) -> "Zone | None":
        zone_id, name = text(attributes, "zone_id"), canonical_name(text(attributes, "name"))
        return cls(zone_id, name, bool(blocks(attributes, "vpc")), "") if zone_id and name else None

    def is_built_in(self, key: RecordKey) -> bool:
        """The NS and SOA at the apex, which come and go with the zone."""
        return key.name == self.name and key.type in ("NS", "SOA")


def zone_from_terraform(attributes: Attributes, from_config: bool = False) -> Values:
    if text(attributes, "vpc_id") and not blocks(attributes, "vpc"):  # before provider 1.42
        attributes = attributes | {"vpc": [{name: attributes.get(name) for name in ("vpc_id", "vpc_region")}]}
    if from_config:
        attributes = {"comment": "Managed by Terraform"} | attributes
    values: Values = ZONE.from_terraform(attributes, from_config)
    return values
