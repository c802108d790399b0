"""Record sets, exclusive lists of them, and health checks."""

from dataclasses import dataclass, field
from typing import ClassVar

from ..hcl import Body, Nested, Raw, nested, value
from ..stack import EU, Adjustable, Block, Scope
from .zones import Zone


@dataclass
class Item:
    """One record set of a block."""

    key: str
    host: str
    """Relative to the zone. Empty for the apex."""
    values: list[str]
    slot: int = 0
    """Picks the weight, region or location under a routing policy."""
    set_id: str = "blue"


ROUTINGS: dict[str, tuple[str, str, list[object]]] = {
    "weighted": ("weighted_routing_policy", "weight", [90, 10, 0, 50, 256]),
    "latency": ("latency_routing_policy", "region", ["us-east-1", EU, "us-west-2", "ap-south-1"]),
    "failover": ("failover_routing_policy", "type", ["PRIMARY", "SECONDARY"]),
    "geolocation": ("geolocation_routing_policy", "country", ["*", "DE", "US", "JP"]),
    "geoproximity": ("geoproximity_routing_policy", "aws_region", ["us-east-1", EU, "us-west-2"]),
}


@dataclass(kw_only=True)
class Records(Block):
    TYPE = "aws_route53_record"
    zone: int
    type: str
    items: list[Item]
    shape: str = "single"
    """Or `count` or `for_each`."""
    routing: str = "simple"
    ttl: int | None = 300
    spelling: str = "short"
    overwrite: bool = False
    alias: str | int | None = None
    """A load balancer's name, a name in the same zone, or the uid of a block."""
    check: int | None = None

    def needs(self) -> list[int]:
        return [self.zone, *([self.alias] if isinstance(self.alias, int) else [])]

    def instance_keys(self) -> dict[str, str]:
        """Each item's key in an address."""
        return {
            item.key: {"single": "", "count": f"[{at}]", "for_each": f'["{item.key}"]'}[self.shape]
            for at, item in enumerate(self.items)
        }

    def body(self, scope: Scope) -> Body:
        zone = scope.stack.get(self.zone, Zone)
        rows = {item.key: self._row(item, zone) for item in self.items}
        body: Body = {}
        row = next(iter(rows.values()))
        if self.shape == "count":
            table = scope.local(f"{self.label}_rows", list(rows.values()))
            body["count"] = Raw(f"length({table})")
            row = {name: Raw(f"{table}[count.index].{name}") for name in row}
        elif self.shape == "for_each":
            body["for_each"] = scope.local(f"{self.label}_rows", rows) if self.through_locals else rows
            row = {name: Raw(f"each.value.{name}") for name in row}
        if self.spelling == "zone" and zone.mode != "literal":
            parts = f"compact([{value(row['name'])}, {scope.ref(self.zone, '@.name')}])"
            row = row | {"name": Raw(f'join(".", {parts})')}
        body |= {"zone_id": zone.id_for(scope), "name": row["name"], "type": self.type}
        body |= {"allow_overwrite": self.overwrite or None, "set_identifier": row.get("set_id")}
        if self.check in scope.stack.blocks:
            body["health_check_id"] = scope.ref(self.check, "@.id")
        if self.routing == "multivalue":
            body["multivalue_answer_routing_policy"] = True
        elif self.routing != "simple":
            policy, argument, _ = ROUTINGS[self.routing]
            body[policy] = Nested([{argument: row["route"]}])
        if self.alias is None:
            return body | {"ttl": self.ttl, "records": row["data"]}
        target, home = self.alias, "Z35SXDOTRQ7X7K"
        if isinstance(target, int):
            target, home = scope.stack.blocks[target].as_alias(scope)
        elif target.endswith(scope.stack.domain):
            home = zone.id_for(scope)
        return body | {"alias": nested(name=target, zone_id=home, evaluate_target_health=False)}

    def _row(self, item: Item, zone: Zone) -> Body:
        full = f"{item.host}.{zone.domain}".lstrip(".")
        spelled = {"full": full, "dotted": f"{full}.", "upper": full.upper()}.get(self.spelling, item.host)
        row: Body = {
            "name": spelled,
            "data": item.values[:1] if self.routing == "multivalue" else item.values,
        }
        if self.routing != "simple":
            row["set_id"] = item.set_id
        if self.routing in ROUTINGS:
            choices = ROUTINGS[self.routing][2]
            row["route"] = choices[item.slot % len(choices)]
        return row


@dataclass(kw_only=True)
class ExclusiveList(Block):
    TYPE = "aws_route53_records_exclusive"
    zone: int
    entries: list[tuple[str, Item]]
    """The type and the data of each record set that it alone manages."""
    mirrors: list[int] = field(default_factory=list)
    """Blocks of simple records that it lists as well."""
    quotes: bool = True
    ttl: int = 300

    def needs(self) -> list[int]:
        return [self.zone]

    def body(self, scope: Scope) -> Body:
        zone = scope.stack.get(self.zone, Zone)
        sets = Nested(self._set(zone, kind, item, self.ttl) for kind, item in self.entries)
        for other in scope.stack.all(Records):
            if other.uid in self.mirrors and other.routing == "simple" and other.alias is None:
                sets += [self._set(zone, other.type, item, other.ttl) for item in other.items]
        return {"zone_id": zone.id_for(scope), "resource_record_set": sets}

    def _set(self, zone: Zone, kind: str, item: Item, ttl: int | None) -> Body:
        quoted = self.quotes and kind in ("TXT", "SPF")
        data = Nested({"value": f'"{text}"' if quoted else text} for text in sorted(item.values))
        name = f"{item.host}.{zone.domain}".lstrip(".")
        return {"name": name, "type": kind, "ttl": ttl, "resource_records": data}


@dataclass(kw_only=True)
class HealthCheck(Adjustable):
    TYPE = "aws_route53_health_check"
    OPTIONS: ClassVar = {
        "http": {"type": "HTTP", "port": 80},
        "match": {"type": "HTTPS_STR_MATCH", "search_string": "ok"},
        "path": {"resource_path": "/health"},
        "threshold": {"failure_threshold": 5},
        "fast": {"request_interval": 10},
        "latency": {"measure_latency": True},
        "disabled": {"disabled": True},
        "regions": {"regions": ["us-east-1", "us-west-2", EU]},
        "reference": {"reference_name": "web"},
        "tags": {"tags": {"Name": "web"}},
    }
    ODD_OPTIONS: ClassVar = {
        "inverted": {"invert_healthcheck": True},
        "no_interval": {"request_interval": None},
        "no_port": {"port": None},
        "no_host": {"fqdn": None},
        "no_string": {"type": "HTTP_STR_MATCH", "search_string": None},
        "two_regions": {"regions": ["us-east-1", EU]},
        "private_address": {"ip_address": "10.0.0.5"},
        "tcp": {"type": "TCP", "resource_path": None, "search_string": None},
    }

    def fixed(self, scope: Scope) -> Body:
        return {
            "type": "HTTPS",
            "fqdn": f"{scope.stack.id}.example.net",
            "port": 443,
            "resource_path": "/",
            "request_interval": 30,
            "failure_threshold": 3,
        }


@dataclass(kw_only=True)
class CalculatedCheck(Adjustable):
    TYPE = "aws_route53_health_check"
    OPTIONS: ClassVar = {"tags": {"tags": {"Name": "all"}}, "threshold": {"child_health_threshold": 2}}
    ODD_OPTIONS: ClassVar = {"port": {"port": 443}, "inverted": {"invert_healthcheck": True}}
    children: list[int]

    def fixed(self, scope: Scope) -> Body:
        children = [scope.ref(uid, "@.id") for uid in self.children if uid in scope.stack.blocks]
        return {"type": "CALCULATED", "child_health_threshold": 1, "child_healthchecks": children}


@dataclass(kw_only=True)
class Balancer(Adjustable):
    """Only something for a record to point at."""

    TYPE = "aws_lb"
    OPTIONS: ClassVar = {"internal": {"internal": True}, "timeout": {"idle_timeout": 120}}

    def fixed(self, scope: Scope) -> Body:
        return {
            "name": f"{scope.stack.id}-{self.label}".replace("_", "-"),
            "subnets": ["subnet-1", "subnet-2"],
        }

    def as_alias(self, scope: Scope) -> tuple[str, str]:
        return scope.ref(self.uid, "@.dns_name"), scope.ref(self.uid, "@.zone_id")
