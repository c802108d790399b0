"""Random stacks that apply cleanly: the `before` of a scenario."""

from random import Random

from .blocks.buckets import FILTERS, Bucket, Rule, Versioning
from .blocks.certificates import PROOF_STYLES, Certificate, Proof, Validation
from .blocks.distributions import SETTINGS, Distribution
from .blocks.parts import (
    AccessControl,
    AccessIdentity,
    CachePolicy,
    Function,
    HeadersPolicy,
    KeyGroup,
    Part,
    PublicKey,
    RequestPolicy,
    VpcOrigin,
)
from .blocks.records import ROUTINGS, HealthCheck, Item, Records
from .blocks.zones import (
    Zone,
    zone_placeholder,
)
from .hands import Hand
from .stack import Adjustable, B, Block, Stack

HOSTS = ["", "www", "api", "app", "mail", "*", "*.dev", "web.dev", "_sip._tcp"]
SITE_HOSTS = ["", "www", "cdn", "img", "*", "*.cdn"]
SET_IDS = ["blue", "green", "eu_1", "Canary 2"]
SPELLINGS = ["short", "short", "full", "full", "dotted", "upper", "zone"]
VALUES = {
    "A": "192.0.2.{}",
    "AAAA": "2001:db8::{}",
    "CNAME": "host{}.example.net",
    "TXT": "token={} ok",
    "MX": "10 mx{}.example.net.",
    "SRV": "1 10 5060 sip{}.example.net",
    "CAA": '0 issue "ca{}.example.net"',
    "NS": "ns{}.example.net.",
    "PTR": "ptr{}.example.net",
    "SPF": "v=spf1 ip4:192.0.2.{} -all",
    "NAPTR": '100 {} "u" "sip" "" sip.example.net.',
}
TYPES = [*VALUES, "A", "A", "A", "A", "CNAME", "CNAME", "CNAME", "TXT", "TXT"]
BALANCERS = ["shop-1.us-east-1.elb.amazonaws.com", "dualstack.Shop-2.us-east-1.elb.amazonaws.com."]
PARTS: list[list[type[Part]]] = [
    [CachePolicy, CachePolicy, RequestPolicy],
    [AccessControl, AccessControl, AccessIdentity, VpcOrigin],
    [HeadersPolicy, Function, KeyGroup],
]
"""A distribution starts with at most one from each."""


class Grower:
    """Adds random blocks to a stack."""

    def __init__(self, stack: Stack, rng: Random, bold: bool) -> None:
        self.stack, self.rng, self.bold = stack, rng, bold
        self.inner_share = rng.choice([0, 0, 0.4, 0.8])
        self.hands: list[Hand] = []
        """What has been done by hand by the time of the edit."""

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def risk(self, share: float) -> bool:
        """A choice that makes a silent loss or churn likelier. A bold batch takes it more often."""
        return self.chance(min(0.9, share * 2.5) if self.bold else share)

    def add(self, new: B, creates_first: float = 0.1) -> B:
        new.inner = self.chance(self.inner_share)
        new.creates_first = self.risk(creates_first)
        new.through_locals = self.chance(0.2)
        new.triggered = new.managed and self.risk(0.04)
        if isinstance(new, Adjustable) and new.OPTIONS and not new.options and self.chance(0.5):
            new.options = [self.rng.choice(list(new.OPTIONS))]
        return self.stack.add(new)

    def record(self, zone: Zone, host: str, kind: str, *values: str, **more: object) -> Records:
        """One given record set."""
        item = Item("k0", host, list(values) or self.values(kind))
        label = host.replace("*", "any").replace(".", "_") or kind.lower()
        new = Records(label=label, zone=zone.uid, type=kind, items=[item], overwrite=self.risk(0.3), **more)
        return self.add(new, creates_first=0.15)

    def point_by_hand(self, zone: Zone, host: str, target: Block) -> None:
        """An alias record that no state knows of."""
        address = f"module.{self.stack.id}.{self.stack.address(target)}"
        home = zone_placeholder(zone.domain, zone.private)
        self.hands.append(Hand("point", address, zone=home, record=[f"{host}.{zone.domain}".lstrip(".")]))

    def part(self, kinds: list[type[Part]]) -> Part:
        kind = self.rng.choice([k for k in kinds if k is not VpcOrigin or self.stack.rig != "aws4"])
        title = f"part{self.stack.last_uid}"
        if kind is KeyGroup:
            key = self.add(PublicKey(label="links", title=title), 0.25)
            return self.add(KeyGroup(label="links", title=title, key=key.uid), 0.25)
        return self.add(kind(label="site", title=title), 0.25)

    def zone(
        self, label: str = "main", prefix: str = "", private: bool = False, by_hand: float = 0.55
    ) -> Zone:
        mode = self.rng.choice(["lookup", "lookup", "literal"]) if self.chance(by_hand) else "managed"
        zone = Zone(label=label, domain=prefix + self.stack.domain, mode=mode, private=private)
        zone.force_destroy = self.risk(0.35)
        return self.add(zone, creates_first=0.05)

    def values(self, kind: str) -> list[str]:
        count = 1 if kind == "CNAME" else self.rng.choice([1, 1, 2])
        return [VALUES[kind].format(n) for n in self.rng.sample(range(1, 200), count)]

    def routing(self) -> str:
        kinds = [*ROUTINGS, "weighted", "multivalue"]
        return self.rng.choice([k for k in kinds if k != "geoproximity" or self.stack.rig != "aws4"])

    def free_hosts(self, zone: int, kind: str) -> list[str]:
        """Where a record of this type clashes with nothing, in random order."""
        taken = {
            item.host
            for other in self.stack.all(Records)
            if other.zone == zone and (other.type == kind or "CNAME" in (other.type, kind))
            for item in other.items
        }
        taken |= {"", "*", "*.dev"} if kind == "NS" else {""} if kind == "CNAME" else set()
        return self.rng.sample(free := [host for host in HOSTS if host not in taken], len(free))

    def records(self, zone: int) -> Records | None:
        rng, kind = self.rng, self.rng.choice(TYPES)
        hosts = self.free_hosts(zone, kind)
        if not hosts:
            return None
        routing = self.routing() if kind in ("A", "AAAA", "CNAME", "TXT") and self.chance(0.35) else "simple"
        if routing == "multivalue" and kind == "CNAME":
            routing = "weighted"
        shape = rng.choice(["single", "single", "count", "for_each"])
        count = 1 if shape == "single" else 2 if routing == "failover" else rng.choice([2, 2, 3])
        hosts = hosts[:count] if routing == "simple" else hosts[:1] * count
        items = [Item(f"k{at}", host, self.values(kind), at, SET_IDS[at]) for at, host in enumerate(hosts)]
        new = Records(label=kind.lower(), zone=zone, type=kind, items=items, shape=shape, routing=routing)
        new.spelling, new.overwrite = rng.choice(SPELLINGS), self.risk(0.4)
        if kind in ("A", "AAAA") and routing != "multivalue" and self.chance(0.2):
            new.alias = rng.choice(BALANCERS)
        if routing == "failover":
            new.check = self.add(HealthCheck(label="primary")).uid
        if self.chance(0.08):
            new.ignores = [rng.choice(["records", "ttl", "name", "weighted_routing_policy"])]
        if (others := self.stack.all(Records)) and self.chance(0.2):
            new.waits_for = [rng.choice(others).uid]
        return self.add(new, creates_first=0.25)

    def site_name(self) -> str:
        return f"{self.rng.choice(SITE_HOSTS)}.{self.stack.domain}".lstrip(".")

    def certificate(self, zone: int, validated: float = 0.8, valid: bool = True) -> Certificate | Validation:
        """A certificate with its records. Returns what a distribution should refer to."""
        rng, others = self.rng, self.stack.all(Certificate)
        names = list(dict.fromkeys(self.site_name() for _ in range(rng.choice([1, 2, 2, 3]))))
        if others and self.chance(0.6):
            names = list(dict.fromkeys([rng.choice(others[0].names), *names[1:]]))
        certificate = Certificate(label="site", names=names, repeats_domain=self.chance(0.15))
        self.add(certificate, creates_first=0.7)
        bases = [name.removeprefix("*.") for each in (*others, certificate) for name in each.names]
        single = len({name.removeprefix("*.") for name in names}) == 1
        style = rng.choice(["by_domain", *(s for s in PROOF_STYLES if single or s != "first_only")])
        overwrite = self.risk(0.6) or (valid and len(set(bases)) < len(bases))
        for earlier in self.stack.all(Proof) if valid and len(set(bases)) < len(bases) else []:
            earlier.overwrite = True
        proof = Proof(label="proof", zone=zone, certificate=certificate.uid, style=style, overwrite=overwrite)
        self.add(proof, creates_first=0.15)
        if not self.chance(validated):
            return certificate
        listed = proof.uid if self.chance(0.85) else None
        return self.add(Validation(label="site", certificate=certificate.uid, proof=listed), 0.2)

    def covered(self, source: Certificate | Validation) -> list[str]:
        """Aliases that the certificate covers."""
        uid = source.certificate if isinstance(source, Validation) else source.uid
        names = self.stack.get(uid, Certificate).names
        return list(dict.fromkeys(n.replace("*", self.rng.choice(["*", "shop", "www"])) for n in names))

    def distribution(self, source: Certificate | Validation | None, parts: float = 0.3) -> Distribution:
        taken = {alias for other in self.stack.all(Distribution) for alias in other.aliases}
        free = [alias for alias in self.covered(source) if alias not in taken] if source else []
        new = Distribution(label="cdn", aliases=free[: self.rng.choice([1, 1, 3])], certificate=None)
        new.certificate, new.forwards = source.uid if source else None, self.chance(0.3)
        for kinds in PARTS:
            if self.chance(parts) and not (new.forwards and CachePolicy in kinds):
                new.parts.append(self.part(kinds).uid)
        new.paths = ["/img/*"] if self.chance(0.2) else []
        new.settings = self.rng.sample(list(SETTINGS), self.rng.choice([1, 2] if self.bold else [0, 0, 0, 1]))
        return self.add(new, creates_first=0.15)

    def bucket(self, label: str, inline: bool, versioned: bool = True) -> tuple[Bucket, list[int]]:
        """A bucket, and the block that turns its versioning on, if there is one."""
        name = f"example-{self.stack.id}-{label}-{self.stack.last_uid}"
        new = Bucket(label=label, bucket=name, versioned_inline=inline and versioned)
        new.in_eu = label != "data" and self.chance(0.3)
        self.add(new, creates_first=0).triggered = False
        if inline or not versioned:
            return new, []
        return new, [self.add(Versioning(label=label, bucket=new.uid), 0.03).uid]

    def rules(self, target: int) -> list[Rule]:
        kinds = FILTERS[:2] if self.chance(0.25) else FILTERS[2:]
        rules = [
            Rule(f"r{at}", target, self.rng.choice(kinds), at + 1) for at in range(self.rng.choice([1, 2]))
        ]
        for rule in rules:
            if rule.filter in FILTERS[:2]:
                rule.priority = rule.markers = None
            if self.chance(0.12):
                rule.id = None
        return rules
