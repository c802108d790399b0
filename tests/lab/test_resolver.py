"""The stand-in's resolver, which is the oracle for outages."""

from itertools import pairwise

import pytest

from tests.lab.fakeaws import acm, route53
from tests.lab.fakeaws.resolver import Resolver
from tests.lab.fakeaws.server import MAIN_ACCOUNT, Call

WORKS, DOWN, PARTLY = {True}, {False}, {True, False}
BALANCER = "shop-1.us-east-1.elb.amazonaws.com"


def record(name, kind, *values, **more):
    return {"Name": name, "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": v} for v in values], **more}


def alias(name, target):
    return {"Name": name, "Type": "A", "AliasTarget": {"DNSName": target, "HostedZoneId": "ZOTHER"}}


def zone(call, name, *records):
    made = route53.CreateHostedZone(call, {"Name": name, "CallerReference": name})
    changes = [{"Action": "CREATE", "ResourceRecordSet": each} for each in records]
    route53.ChangeResourceRecordSets(
        call, {"HostedZoneId": made["Location"], "ChangeBatch": {"Changes": changes}}
    )
    return made["DelegationSet"]["NameServers"]


def weighted(name, target, weight):
    return record(name, "CNAME", target, SetIdentifier=target, Weight=weight)


def distribution(host, aliases, origin):
    config = {"Enabled": True, "Aliases": {"Items": aliases}, "Origins": {"Items": [{"DomainName": origin}]}}
    return {"DomainName": host, "DistributionConfig": config}


@pytest.fixture(scope="module")
def dns():
    call = Call({}, MAIN_ACCOUNT, "us-east-1", "")
    children = {
        name: zone(call, f"{name}.a.test", record(f"app.{name}.a.test", "A", "192.0.2.1"))
        for name in ("dev", "lost", "stale", "unsigned")
    }
    zone(
        call,
        "a.test",
        record("dev.a.test", "NS", *children["dev"]),
        record("stale.a.test", "NS", "ns-1.awsdns-99.com"),
        record("theirs.a.test", "NS", "ns1.example.net"),
        record("unsigned.a.test", "NS", *children["unsigned"]),
        record("unsigned.a.test", "DS", "1 13 2 AB"),
        record("app.a.test", "A", "192.0.2.1"),
        record("www.a.test", "CNAME", "App.a.test."),
        record("old.a.test", "CNAME", "gone.a.test"),
        record("loop.a.test", "CNAME", "loop.a.test"),
        record("*.any.a.test", "A", "192.0.2.2"),
        record("x.empty.any.a.test", "TXT", '"x"'),
        record("a.test", "MX", "10 app.a.test", "20 gone.a.test"),
        weighted("split.a.test", "app.a.test", 1),
        weighted("split.a.test", "gone.a.test", 1),
        weighted("drained.a.test", "app.a.test", 1),
        weighted("drained.a.test", "gone.a.test", 0),
        alias("shop.a.test", f"dualstack.{BALANCER}"),
        alias("site.a.test", "s3-website-us-east-1.amazonaws.com"),
        *(alias(f"{name}.a.test", "d1.cloudfront.net") for name in ("cdn", "unlisted", "hollow")),
    )
    call.account["distributions"] = {
        "E1": distribution("d1.cloudfront.net", ["cdn.a.test"], "app.a.test"),
        "E2": distribution("d2.cloudfront.net", ["hollow.a.test"], "gone.a.test"),
    }
    return Resolver(call.world, gone=[BALANCER])


OUTCOMES = {
    "www": WORKS,
    "old": DOWN,
    "loop": DOWN,
    "deep.down.any": WORKS,
    "empty.any": DOWN,
    "y.empty.any": DOWN,
    "app.dev": WORKS,
    "app.lost": DOWN,
    "app.stale": DOWN,
    "app.theirs": WORKS,
    "app.unsigned": DOWN,
    "split": PARTLY,
    "drained": WORKS,
    "shop": DOWN,
    "site": DOWN,
    "cdn": WORKS,
    "unlisted": DOWN,
    "hollow": DOWN,
}


@pytest.mark.parametrize("host", OUTCOMES)
def test_whether_a_name_is_served(dns, host):
    assert dns.served(f"{host}.a.test", "A") == OUTCOMES[host]


def test_mail_needs_its_hosts(dns):
    assert dns.served("a.test", "MX") == PARTLY


@pytest.mark.parametrize(("links", "proven"), [(1, True), (5, True), (6, False)])
def test_acm_follows_five_cnames_and_needs_no_underscore(links, proven):
    call, wanted = Call({}, MAIN_ACCOUNT, "us-east-1", ""), acm.validation_record(MAIN_ACCOUNT, "a.test")
    names = [wanted["Name"], *(f"hop{n}.a.test" for n in range(links - 1)), wanted["Value"].removeprefix("_")]
    zone(call, "a.test", *(record(name, "CNAME", target) for name, target in pairwise(names)))
    assert (
        acm.proven(Resolver(call.world), {"DomainValidationOptions": [{"ResourceRecord": wanted}]}) is proven
    )
