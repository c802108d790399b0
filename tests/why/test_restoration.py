"""Each batch is applied to the stand-in, and must leave the zone as it was."""

import copy
import json
from pathlib import Path

import pytest

from tests import driver
from tests.lab import score, worlds
from tests.why.estate import CLI, alias, record, resource, state_text, write_state

NAME = "www.example.com"
WWW = record(NAME)
LONG = "k" * 255
POLICIES = {
    "weighted": ({"Weight": 0}, {"weighted_routing_policy": [{"weight": 0}]}),
    "latency": ({"Region": "eu-west-1"}, {"latency_routing_policy": [{"region": "eu-west-1"}]}),
    "failover": ({"Failover": "PRIMARY"}, {"failover_routing_policy": [{"type": "PRIMARY"}]}),
    "multivalue": ({"MultiValueAnswer": True}, {"multivalue_answer_routing_policy": True}),
    "geolocation": (
        {"GeoLocation": {"CountryCode": "US", "SubdivisionCode": "CA"}},
        {"geolocation_routing_policy": [{"continent": "", "country": "US", "subdivision": "CA"}]},
    ),
    "geoproximity": (
        {"GeoProximityLocation": {"Coordinates": {"Latitude": "49.22", "Longitude": "-74"}, "Bias": 5}},
        {
            "geoproximity_routing_policy": [
                {"bias": 5, "coordinates": [{"latitude": "49.22", "longitude": "-74"}]}
            ]
        },
    ),
    "cidr": (
        {"CidrRoutingConfig": {"CollectionId": "c-1", "LocationName": "office"}},
        {"cidr_routing_policy": [{"collection_id": "c-1", "location_name": "office"}]},
    ),
}
LOST_IN_THE_LAB = [
    world.parent.parent
    for world in sorted(driver.CASES.glob("*/aftermath/world.json"))
    if any(zone for *_, zone in score.deletions(world.parent.parent))
]


@pytest.mark.parametrize("source", ["event", "state"])
def test_every_kind_of_record(estate, aws, why, apply, source):
    zone, to = estate.main, {"name": "d1.cloudfront.net", "zone_id": "Z2FDTNDATAQYW2"}
    pairs = [
        (record(NAME, "TXT", f'"{LONG}""end"'), resource("text", zone, NAME, "TXT", [f'{LONG}""end'])),
        (record("*.example.com"), resource("wild", zone, "*.example.com")),
        (
            alias("cdn.example.com", to["name"]),
            resource("cdn", zone, "cdn.example.com", values=None, alias=[to]),
        ),
    ]
    for name, (api, written) in POLICIES.items():
        host = f"{name}.example.com"
        pairs.append(
            (
                record(host, SetIdentifier="a b", **api),
                resource(name, zone, host, set_identifier="a b", **written),
            )
        )
    estate.create(*(api for api, _ in pairs))
    before = copy.deepcopy(estate.records())
    estate.delete(*(api for api, _ in pairs))
    if source == "event":
        [batch] = why(NAME).batches
        apply(batch.request)
    else:
        estate.events().clear()
        state = write_state("a.tfstate", *(stored for _, stored in pairs))
        for api, _ in pairs:
            apply(why(api["Name"], state).record["restore"])
    assert estate.records() == before


@pytest.mark.parametrize("case", LOST_IN_THE_LAB, ids=lambda case: case.name)
def test_what_real_terraform_deleted(case, aws, why, apply):
    aws.world = driver.world_of(case.name, "aftermath")
    before = worlds.objects(driver.world_of(case.name))
    lost = [name for _, name, _, _, zone in score.deletions(case) if zone]
    accounts = json.loads((case / "case.json").read_text()).get("accounts", [])
    for batch in why(lost[0].split()[0], accounts=accounts).batches:
        apply(batch.request)
    after = worlds.objects(aws.world)
    assert {name: after.get(name) for name in lost if name in before} == {
        name: before[name] for name in lost if name in before
    }
    assert after.keys() >= set(lost)


def test_a_restoration_cannot_overwrite(estate, why, apply):
    estate.lose(WWW)
    restore = why(NAME).record["restore"]
    estate.create(record(NAME, value="192.0.2.2"))
    with pytest.raises(Exception, match="already exists"):
        apply(restore)


def test_values_from_the_backup(estate, why):
    write_state("a.tfstate.backup", resource("www", estate.main, NAME))
    told = why(NAME, write_state("a.tfstate", serial=2))
    assert told.record["restore_source"] == "a.tfstate.backup"
    assert told.record["diagnosis"]["destroyed"] == {
        "state": "a.tfstate",
        "address": "aws_route53_record.www",
    }


def test_a_backup_of_another_lineage_is_no_source(estate, why):
    Path("a.tfstate.backup").write_text(state_text(resource("www", estate.main, NAME), lineage="two"))
    assert why(NAME, write_state("a.tfstate")).json["records"] == []


def test_sources_that_disagree(estate, why):
    estate.lose(record(NAME, value="192.0.2.9"))
    told = why(NAME, write_state("a.tfstate", resource("www", estate.main, NAME)))
    assert told.record["value"] == "192.0.2.9, TTL 300"
    assert told.record["warnings"] == [
        "a.tfstate has other values for www.example.com A: 192.0.2.1, TTL 300."
    ]


def test_a_sites_validation_record_comes_from_acm(aws, why, apply):
    aws.world = driver.world_of("validation-record-deleted-by-hand")
    account = aws.world["111111111111"]
    account["events"].clear()
    state = driver.state_of("validation-record-deleted-by-hand")
    state["resources"] = [each for each in state["resources"] if each["type"] != "aws_route53_record"]
    Path("a.tfstate").write_text(json.dumps(state))
    told = why(NAME, "a.tfstate")
    assert (told.record["restore_source"], told.record["live"]) == ("ACM", False)
    [effect] = told.record["affects"]
    assert effect["object"] in account["certificates"] and effect["deadline"] in effect["summary"]
    apply(told.record["restore"])
    assert why(told.record["object"].split()[0]).json["health"] == "healthy"


@pytest.mark.parametrize(
    ("lost", "warning"),
    [
        (WWW, "may have been removed on purpose. If what it points at is no longer yours"),
        (alias(NAME, "d1.cloudfront.net"), "no distribution that we can see"),
        (
            alias(NAME, "s3-website-us-east-1.amazonaws.com"),
            "the bucket www.example.com, which no longer exists",
        ),
        (record(NAME, "CNAME", "gone.example.com"), "gone.example.com, which has no record either"),
        (record(NAME, "NS", "ns-1.awsdns-01.com"), "delegates to no zone that we can see"),
    ],
)
def test_what_invites_a_takeover(estate, why, lost, warning):
    estate.lose(lost, agent=CLI)
    assert warning in why(NAME).text


def test_what_would_be_refused_stays_out_of_the_batch(estate, why, apply):
    checked = record("api.example.com", SetIdentifier="a", Weight=1, HealthCheckId="gone")
    estate.lose(WWW, checked, record("shop.example.com"))
    estate.create(record("shop.example.com", "CNAME", "shops.example.net"), ago=1, agent=CLI)
    told = why(NAME, write_state("a.tfstate", resource("shop", estate.main, "shop.example.com")))
    [batch] = told.batches
    assert [str(story.key) for story in batch.stories] == ["www.example.com A"]
    assert "health check gone no longer exists" in told.text
    assert "refuse it while shop.example.com CNAME is there" in told.text
    apply(batch.request)


def test_a_zone_that_was_created_again(estate, why, apply):
    old, wiki = estate.zone("example.org"), record("wiki.example.org")
    estate.lose(wiki, zone=old)
    estate.delete_zone(old)
    new = estate.zone("example.org")
    lookup = resource("zone", old, "example.org") | {"mode": "data", "type": "aws_route53_zone"}
    apply(why("wiki.example.org", write_state("a.tfstate", lookup)).record["restore"])
    assert "wiki.example.org." in [each["Name"] for each in estate.records(new)]


def test_a_large_loss_is_split_at_route_53s_limit(estate, why):
    estate.lose(*(record(f"t{n}.example.com", "TXT", f'"{LONG}"') for n in range(130)))
    assert [len(batch.stories) for batch in why("t0.example.com").batches] == [124, 6]
