"""What is down already, shape by shape. Each function makes an estate, and returns what is due."""

import pytest

from tests.graph.estate import BALANCER, OTHER_ACCOUNT, WEBSITE, Estate, outages, servers_of
from tests.predict.builders import ACCOUNT, live_certificate

SHAPES = []


def shape(function):
    SHAPES.append(function)
    return function


@shape
def only_the_last_step_before_a_missing_name_is_a_finding(e):
    e.alias("edge", "app", owned=False)
    e.record("www", "CNAME", "edge")
    e.record("@", "MX", "10 mail.example.com")
    e.record("_sip._tcp", "SRV", "1 1 5060 sip.example.com")
    e.record("a", "CNAME", "a")
    return [
        "dangling certain a CNAME <- a CNAME",
        "dangling certain edge A <- edge A, www CNAME",
        "dangling certain example.com MX <- example.com MX",
        "dangling hint _sip._tcp SRV <- _sip._tcp SRV",
    ]


@shape
def what_is_sound_or_out_of_sight(e):
    e.record("*.apps")
    e.record("shop", "CNAME", "shop.apps")
    e.record("six", "AAAA")
    e.record("to-six", "CNAME", "six")
    e.record("status", "CNAME", "status.example.net")
    e.record("vendor", "NS", *servers_of("ZELSEWHERE"))
    e.record("to-vendor", "CNAME", "www.vendor")
    e.record("_acme-challenge", "CNAME", "challenges")
    e.record("parked", "MX", "0 .")
    e.alias("partner", BALANCER)
    e.record("cdn", "CNAME", "d9.cloudfront.net", owned=False)
    e.zone("db.example.com", "ZDB", vpc="vpc-1")
    e.record("main.db", zone="ZDB")
    e.record("inside", "CNAME", "main.db")
    e.child("deep.vendor", "ZDEEP")
    e.child("team", account=OTHER_ACCOUNT, owned=False)
    e.record("wiki.team", zone="ZCHILD", owned=False)
    e.record("wiki", "CNAME", "wiki.team")
    e.register(*servers_of("ZMAIN"))
    return []


@shape
def an_empty_name_is_not_answered_by_a_wildcard(e):
    e.record("*")
    e.record("db.inner")
    e.record("a", "CNAME", "inner")
    e.record("b", "CNAME", "web.inner")
    e.record("c", "CNAME", "other")
    return ["dangling certain a CNAME <- a CNAME", "dangling certain b CNAME <- b CNAME"]


@shape
def a_private_zone_does_not_fall_back_on_the_public_one(e):
    e.zone("example.com", "ZPRIVATE", vpc="vpc-1")
    e.record("app")
    e.record("www", "CNAME", "app", zone="ZPRIVATE")
    return ["dangling certain www CNAME <- www CNAME"]


@shape
def origins(e):
    e.record("fine")
    e.distribution("www", origins=("gone",))
    e.alias("www", "d1.cloudfront.net")
    e.distribution(origins=("fine", "api"), paths=["/api/*"])
    e.distribution(origins=("fine", "standby"), group=True)
    e.distribution(origins=("fine", "unused"))
    return ["dangling certain E1 <- E1, www A", "dangling conditional E2 <- E2", "dangling hint E3 <- E3"]


@shape
def aliases_of_distributions(e):
    e.distribution("www")
    e.distribution("moved")
    e.alias("cdn", "d1.cloudfront.net")
    e.alias("edge", "cdn")
    e.record("www", "CNAME", "edge")
    e.alias("moved", "d1.cloudfront.net")
    e.alias("stray", "d1.cloudfront.net", owned=False)
    return ["alias-not-served certain moved A <- moved A", "alias-not-served certain stray A <- stray A"]


@shape
def websites_and_load_balancers(e):
    e.bucket("docs")
    e.alias("docs", WEBSITE)
    e.alias("promo", WEBSITE, owned=False)
    theirs = {"Name": "theirs.example.com", "BucketRegion": "eu-west-1"}
    e.account("buckets", OTHER_ACCOUNT)["theirs.example.com"] = theirs
    e.alias("theirs", WEBSITE)
    e.balancer(live=False)
    e.alias("app", f"dualstack.{BALANCER}")
    return ["dangling certain app A <- app A", "dangling certain promo A <- promo A"]


@shape
def a_load_balancer_that_is_there(e):
    e.balancer()
    e.alias("app", f"dualstack.{BALANCER}")
    return []


@shape
def delegations(e):
    e.zone("team.example.com", "ZCHILD")
    e.record("team", "NS", *servers_of("ZOLD"))
    e.record("wiki.team", zone="ZCHILD")
    e.child("gone", "ZGONE")
    del e.account("zones")["ZGONE"]
    e.zone("new.example.com", "ZNEW")
    e.zone("used.example.com", "ZUSED")
    e.record("app.used", zone="ZUSED")
    e.record("app", "CNAME", "app.used")
    e.child("signed", "ZSIGNED")
    e.record("signed", "DS", "1 13 2 ab")
    return [
        "broken-delegation certain ZUSED <- app CNAME, app.used A",
        "broken-delegation certain gone NS <- gone NS",
        "broken-delegation certain signed NS <- signed NS",
        "broken-delegation certain team NS <- team NS, wiki.team A",
        "broken-delegation hint ZNEW",
    ]


@shape
def delegations_that_hide_owned_records_or_name_a_stray_server(e):
    e.child()
    e.record("app.team")
    e.record("copied.team")
    e.record("copied.team", zone="ZCHILD")
    e.record("stale.team", "CNAME", "gone", owned=False)
    e.record("app.vendor")
    e.record("ns.vendor")
    e.record("vendor", "NS", "ns.vendor.example.com", owned=False)
    e.zone("lab.example.com", "ZLAB")
    e.record("lab", "NS", servers_of("ZLAB")[0], servers_of("ZOLD")[0])
    e.zone("dual.example.com", "ZDUAL")
    e.record("dual", "NS", *servers_of("ZDUAL"), "ns1.example.net")
    return [
        "broken-delegation conditional lab NS <- lab NS",
        "dangling certain app.team A <- app.team A",
        "unowned-sibling certain vendor NS <- app.vendor A",
    ]


@shape
def a_zones_own_ns_record_may_be_edited(e):
    e.child()
    [own] = [each for each in e.account("zones")["ZCHILD"]["records"] if each["Type"] == "NS"]
    own["ResourceRecords"] = [{"Value": "ns1.example.net"}]
    return []


@shape
def a_registration_with_other_servers(e):
    e.register(*servers_of("ZOLD"))
    e.record("www")
    return ["broken-delegation certain ZMAIN <- www A"]


@shape
def caa_and_a_zone_that_acm_cannot_reach(e):
    e.record("@", "CAA", '0 issue "letsencrypt.org"')
    e.record("fine", "CAA", '0 iodef "mailto:a@example.com"')
    e.certificate("shop")
    e.certificate("fine")
    e.zone("team.fine.example.com", "ZCHILD")
    e.certificate("team.fine", zone="ZCHILD")
    return [
        "broken-delegation hint ZCHILD <- "
        + e.resources[list(e.resources)[-1]]["name"].replace(".example.com", "")
        + " CNAME",
        "renewal-blocked certain shop <- 1",
        "renewal-blocked certain team.fine <- 1",
    ]


@shape
def caa_over_certificates_that_no_state_has(e):
    e.record("@", "CAA", '0 issue "letsencrypt.org"', owned=False)
    e.account("certificates").update(live_certificate("shop.example.com", "eu-west-1"))
    e.account("certificates").update(live_certificate("idle.example.com", InUseBy=[]))
    e.world[ACCOUNT]["regions"].append("eu-west-1")
    return ["renewal-blocked certain shop <- 1"]


@shape
def unowned_records_beside_owned_ones(e):
    e.record("api", member="blue", weight=1)
    e.record("api", "A", "192.0.2.9", member="debug", weight=3, owned=False)
    e.record("api", "A", "192.0.2.8", member="drained", weight=0, owned=False)
    e.record("www")
    e.record("www", "AAAA", owned=False)
    e.record("www", "TXT", owned=False)
    e.balancer()
    e.alias("app", BALANCER)
    e.alias("app", BALANCER, "AAAA", owned=False)
    e.record("safe", member="main", failover="PRIMARY")
    e.record("safe", "A", "192.0.2.9", member="standby", failover="SECONDARY", owned=False)
    e.record("alone", owned=False)
    return ["unowned-sibling certain api A debug <- api A blue", "unowned-sibling certain www AAAA <- www A"]


@pytest.mark.parametrize("build", SHAPES, ids=lambda build: build.__name__)
def test_a_night(build, tmp_path):
    estate = Estate()
    due = build(estate)
    result = estate.nightly(tmp_path)
    assert outages(result) == sorted(due)
    assert result.json["unchecked"] == []
