"""Zones, and what ties them to VPCs, to their parents and to signing keys."""

from dataclasses import dataclass, field
from typing import ClassVar

from ..hcl import Body, Nested
from ..stack import EU, Adjustable, Block, Scope


def zone_placeholder(name: str, private: bool) -> str:
    """Stands for a zone's id until the zone exists."""
    return f"<zone {name} {'private' if private else 'public'}>"


def vpc_id(scenario: str, number: int = 0) -> str:
    return f"vpc-{number}{scenario[1:]}"


@dataclass(kw_only=True)
class Zone(Block):
    TYPE = "aws_route53_zone"
    domain: str
    mode: str = "managed"
    """Or `lookup` or `literal`, for a zone that was made by hand."""
    private: bool = False
    force_destroy: bool = False
    comment: str | None = None
    vpcs: list[int] = field(default_factory=lambda: [0])
    delegation_set: int | None = None

    @property
    def managed(self) -> bool:
        return self.mode == "managed"

    def id_for(self, scope: Scope) -> str:
        if self.mode == "literal":
            return zone_placeholder(self.domain, self.private)
        return scope.ref(self.uid, "@.zone_id")

    def body(self, scope: Scope) -> Body | None:
        if self.mode == "literal":
            return None
        if self.mode == "lookup":
            return {"name": self.domain, "private_zone": self.private or None}
        reuses = self.delegation_set in scope.stack.blocks and not self.private
        return {
            "name": self.domain,
            "comment": self.comment,
            "force_destroy": self.force_destroy or None,
            "vpc": Nested({"vpc_id": vpc_id(scope.stack.id, n)} for n in self.vpcs) if self.private else None,
            "delegation_set_id": scope.ref(self.delegation_set, "@.id") if reuses else None,
        }


@dataclass(kw_only=True)
class Association(Block):
    TYPE = "aws_route53_zone_association"
    zone: int
    vpc: int

    def needs(self) -> list[int]:
        return [self.zone]

    def body(self, scope: Scope) -> Body:
        zone = scope.stack.get(self.zone, Zone)
        return {"zone_id": zone.id_for(scope), "vpc_id": vpc_id(scope.stack.id, self.vpc)}


@dataclass(kw_only=True)
class DelegationSet(Adjustable):
    TYPE = "aws_route53_delegation_set"
    OPTIONS: ClassVar = {"reference": {"reference_name": "shared"}}

    def fixed(self, scope: Scope) -> Body:
        return {}


@dataclass(kw_only=True)
class Delegation(Adjustable):
    """The parent's NS record for a child zone."""

    TYPE = "aws_route53_record"
    OPTIONS: ClassVar = {"ttl": {"ttl": 3600}, "overwrite": {"allow_overwrite": True}}
    ODD_OPTIONS: ClassVar = {
        "other_servers": {"records": ["ns-1.awsdns-99.com", "ns-600.awsdns-99.net"]},
        "other_host": {"records": ["ns1.example.net", "ns2.example.net"]},
    }
    zone: int
    child: int

    def needs(self) -> list[int]:
        return [self.zone, self.child]

    def fixed(self, scope: Scope) -> Body:
        return {
            "zone_id": scope.stack.get(self.zone, Zone).id_for(scope),
            "name": scope.stack.get(self.child, Zone).domain,
            "type": "NS",
            "ttl": 300,
            "records": scope.ref(self.child, "@.name_servers"),
        }


def _kms_key(region: str, digit: str) -> Body:
    key = "-".join(digit * size for size in (8, 4, 4, 4, 12))
    return {"key_management_service_arn": f"arn:aws:kms:{region}:111111111111:key/{key}"}


@dataclass(kw_only=True)
class SigningKey(Adjustable):
    TYPE = "aws_route53_key_signing_key"
    OPTIONS: ClassVar = {"name": {"name": "next"}, "key": _kms_key("us-east-1", "2")}
    ODD_OPTIONS: ClassVar = {"inactive": {"status": "INACTIVE"}, "far_key": _kms_key(EU, "3")}
    zone: int

    def needs(self) -> list[int]:
        return [self.zone]

    def fixed(self, scope: Scope) -> Body:
        zone_id = scope.stack.get(self.zone, Zone).id_for(scope)
        return {"hosted_zone_id": zone_id, "name": "first", **_kms_key("us-east-1", "1")}


@dataclass(kw_only=True)
class Signing(Adjustable):
    TYPE = "aws_route53_hosted_zone_dnssec"
    ODD_OPTIONS: ClassVar = {"off": {"signing_status": "NOT_SIGNING"}}
    zone: int

    def needs(self) -> list[int]:
        return [self.zone]

    def fixed(self, scope: Scope) -> Body:
        return {"hosted_zone_id": scope.stack.get(self.zone, Zone).id_for(scope)}


@dataclass(kw_only=True)
class Signer(Block):
    """The parent's DS record for a child's key."""

    TYPE = "aws_route53_record"
    zone: int
    key: int

    def needs(self) -> list[int]:
        return [self.zone, self.key]

    def body(self, scope: Scope) -> Body:
        stack = scope.stack
        return {
            "zone_id": stack.get(self.zone, Zone).id_for(scope),
            "name": stack.get(stack.get(self.key, SigningKey).zone, Zone).domain,
            "type": "DS",
            "ttl": 300,
            "records": [scope.ref(self.key, "@.ds_record")],
        }
