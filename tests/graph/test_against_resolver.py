"""Random zones and deletions, held to the stand-in's resolver, which shares no code with the graph."""

import copy
import random

import pytest

from tests.graph.estate import Estate, full, servers_of
from tests.lab.fakeaws.names import stored_name
from tests.lab.fakeaws.resolver import Resolver

LABELS = ("a", "b", "c", "d")


def random_estate(seed):
    """Names up to three labels deep, in a zone and two below it, of which one name in six is deleted."""
    rng, e = random.Random(seed), Estate()
    zones = {"a.team": "ZDEEP", "team": "ZCHILD"}
    e.zone("a.team.example.com", "ZDEEP")
    delegations = [e.child()[1], e.record("a.team", "NS", *servers_of("ZDEEP"), zone="ZCHILD")]

    def name():
        return ".".join([*rng.choices(LABELS, k=rng.randint(1, 2)), *rng.choice(((), ("team",)))])

    def zone_of(label):
        return next((zone for end, zone in zones.items() if f".{label}".endswith(f".{end}")), "ZMAIN")

    names = sorted(
        {name() for _ in range(30)} | {f"*.{name()}" for _ in range(3)} | {rng.choice(("*", "*.team"))}
    )
    made = []
    for label in sorted(set(names) - set(zones)):
        target, zone = rng.choice([name(), *rng.sample(names, 4)]).replace("*", "x"), zone_of(label)
        kind = rng.choice(("A", "A", "CNAME", "CNAME", "alias", "TXT"))
        if kind == "alias" and zone_of(target) == zone:
            made.append(e.alias(label, target, zone=zone))
        elif kind == "CNAME":
            made.append(e.record(label, "CNAME", target, zone=zone))
        else:
            made.append(e.record(label, kind.replace("alias", "A"), zone=zone))
    e.delete(*rng.sample(made, len(made) // 6), *(each for each in delegations if rng.random() < 0.15))
    return e


def applied(estate):
    world = copy.deepcopy(estate.world)
    [account] = world.values()
    for address in estate.changes:
        gone = estate.resources[address]
        records = account["zones"][gone["zone_id"]]["records"]
        records[:] = [
            r for r in records if (r["Name"], r["Type"]) != (stored_name(gone["name"]), gone["type"])
        ]
    return world


@pytest.mark.parametrize("seed", [*range(6), 47, 127, 160])
def test_what_breaks_is_what_the_resolver_no_longer_serves(seed, tmp_path):
    estate = random_estate(seed)
    before, after = Resolver(estate.world), Resolver(applied(estate))
    worked, dead = set(), set()
    for address, record in estate.resources.items():
        if record.get("type") in ("A", "CNAME") and address not in estate.changes:
            asked, label = full(record["name"]).replace("*", "unused"), f"{record['name']} {record['type']}"
            if before.served(asked, "A") == {True}:
                worked.add(label)
            if after.served(asked, "A") == {False}:
                dead.add(label)
    findings = estate.gate(tmp_path).findings("breaks-dependant")
    said = {name for each in findings if each["confidence"] == "certain" for name in each["dependants"]}
    assert said & worked == worked & dead
