"""The kinds of stack that a scenario starts from. Each applies cleanly."""

from .blocks.buckets import Bucket, Replication, Website
from .blocks.certificates import Certificate
from .blocks.records import Balancer, CalculatedCheck, ExclusiveList, HealthCheck, Item
from .blocks.zones import (
    Association,
    Delegation,
    DelegationSet,
    Signer,
    Signing,
    SigningKey,
    zone_placeholder,
)
from .grow import SET_IDS, Grower
from .hands import Hand


def dns(grow: Grower) -> None:
    zones = [grow.zone()]
    if grow.chance(0.3):
        zones.append(grow.zone("inside", private=True) if grow.chance(0.5) else grow.zone("dev", "dev."))
    for _ in range(grow.rng.choice([1, 2, 2, 3])):
        grow.records(grow.rng.choice([zones[0], *zones]).uid)


def certificates(grow: Grower) -> None:
    zone = grow.zone(by_hand=0.7)
    grow.certificate(zone.uid)
    if grow.risk(0.35):
        grow.certificate(zone.uid)
        grow.stack.all(Certificate)[-1].in_eu = grow.chance(0.5)


def site(grow: Grower) -> None:
    zone = grow.zone(by_hand=0.7)
    source = grow.certificate(zone.uid, validated=0.9) if grow.chance(0.85) else None
    first = grow.distribution(source)
    if grow.chance(0.3):
        grow.distribution(source)
    if first.aliases and grow.chance(0.75):
        host = first.aliases[0].removesuffix(zone.domain).rstrip(".")
        if grow.chance(0.3):
            grow.point_by_hand(zone, host, first)
        else:
            grow.record(zone, host, "A", alias=first.uid)
    if source and grow.chance(0.3):
        grow.record(zone, "", "CAA", '0 issue "amazon.com"')


def edge(grow: Grower) -> None:
    """A distribution with no name of its own, and what it refers to."""
    grow.distribution(None, parts=0.7)


def replication(grow: Grower) -> None:
    grow.inner_share = grow.rng.choice([0, 0, 1])
    inline = grow.chance(0.3)
    target, first = grow.bucket("copy", inline)
    source, second = grow.bucket("data", inline)
    if inline:
        source.rules = grow.rules(target.uid)
    else:
        new = Replication(label="data", bucket=source.uid, rules=grow.rules(target.uid))
        grow.add(new, creates_first=0.2).waits_for = first + second


def pointers(grow: Grower) -> None:
    """Names that lead to one another, most of them by their text alone."""
    zone = grow.zone()
    name = f"app.{zone.domain}"
    end = grow.rng.choice(["address", "address", "address", "balancer", "website"])
    if end == "website":
        bucket = grow.add(Bucket(label="site", bucket=name), creates_first=0)
        target = grow.add(Website(label="site", bucket=bucket.uid), creates_first=0)
    elif end == "balancer":
        target = grow.add(Balancer(label="app"), creates_first=0)
    if end != "address" and grow.chance(0.5):
        grow.point_by_hand(zone, "app", target)
    else:
        app = grow.record(zone, "app", "A", alias=None if end == "address" else target.uid)
        if end == "address" and grow.chance(0.35):
            grow.record(zone, "", "A", alias=name, waits_for=[app.uid])
    if end == "website":
        return
    if grow.chance(0.15):
        grow.record(zone, "*", "A")
    for user in grow.rng.sample(["cname", "chain", "mail", "origin", "foreign"], grow.rng.choice([1, 2])):
        if user == "cname":
            grow.record(zone, "www", "CNAME", name)
        elif user == "chain":
            grow.record(zone, "edge", "CNAME", f"{name}.")
            grow.record(zone, "api", "CNAME", f"edge.{zone.domain}")
        elif user == "mail":
            grow.record(zone, "", "MX", f"10 {name}.")
        elif user == "origin":
            grow.distribution(None, parts=0).origin = name
        else:
            home = zone_placeholder(zone.domain, zone.private)
            grow.hands.append(Hand("put", zone=home, record=[f"old.{zone.domain}", "CNAME", name]))


def delegated(grow: Grower) -> None:
    """A child zone under its parent, which may be signed."""
    parent, child = grow.zone(), grow.zone("dev", "dev.", by_hand=0)
    if grow.chance(0.3):
        child.delegation_set = grow.add(DelegationSet(label="shared")).uid
    delegation = grow.add(Delegation(label="dev", zone=parent.uid, child=child.uid))
    if grow.chance(0.2):
        delegation.ignores = ["records"]
    grow.record(child, "app", "A")
    if grow.chance(0.4):
        grow.record(parent, "preview", "CNAME", f"app.{child.domain}")
    if grow.chance(0.45):
        key = grow.add(SigningKey(label="dev", zone=child.uid))
        signing = grow.add(Signing(label="dev", zone=child.uid, waits_for=[key.uid]))
        key.inner = signing.inner = child.inner
        if grow.chance(0.6):
            signer = Signer(
                label="signer", zone=parent.uid, key=key.uid, waits_for=[signing.uid, delegation.uid]
            )
            grow.add(signer).inner = False


def checked(grow: Grower) -> None:
    """Health checks, the records that they steer, and a check that sums them."""
    zone = grow.zone()
    checks = [grow.add(HealthCheck(label="web"), 0.25) for _ in range(grow.rng.choice([1, 2]))]
    routing = grow.rng.choice(["weighted", "failover", "latency"])
    for slot in range(2):
        record = grow.record(zone, "www", "A", routing=routing, check=checks[slot % len(checks)].uid)
        record.items[0].slot, record.items[0].set_id = slot, SET_IDS[slot]
    if grow.chance(0.4):
        grow.add(CalculatedCheck(label="all", children=[check.uid for check in checks]))


def private(grow: Grower) -> None:
    """A private zone, with VPCs of its own and associated ones."""
    zone = grow.zone("inside", private=True, by_hand=0)
    zone.vpcs = grow.rng.choice([[0], [0], [0, 1]])
    if grow.chance(0.6):
        grow.add(Association(label="shared", zone=zone.uid, vpc=2))
        zone.ignores = ["vpc"]
    grow.records(zone.uid)


def exclusive(grow: Grower) -> None:
    """A zone whose records are all in one list. Provider 4 has no such resource."""
    if grow.stack.rig == "aws4":
        return dns(grow)
    grow.inner_share = 0
    zone = grow.zone()
    entries = [(kind, Item("k0", host, grow.values(kind))) for host, kind in (("shop", "A"), ("note", "TXT"))]
    mirrors = [grow.record(zone, "www", "A").uid] if grow.chance(0.5) else []
    grow.add(
        ExclusiveList(label="all", zone=zone.uid, entries=entries, mirrors=mirrors, waits_for=list(mirrors))
    )
    return None


FAMILIES = {
    dns: 20,
    certificates: 13,
    site: 13,
    replication: 11,
    pointers: 12,
    edge: 9,
    delegated: 7,
    checked: 7,
    private: 4,
    exclusive: 4,
}
"""Each with its share, in per cent."""
