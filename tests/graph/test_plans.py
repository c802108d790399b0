"""What a plan breaks, shape by shape. Each function makes an estate and a plan, and returns what is due."""

import pytest

from tests.graph.estate import BREAKS, OTHER_ACCOUNT, UNKNOWN, assert_gate, record_attributes, servers_of

SHAPES = []
AMAZON, OTHER_CA = '0 issue "amazon.com"', '0 issue "letsencrypt.org"'


def shape(function):
    SHAPES.append(function)
    return function


@shape
def every_kind_of_pointer_over_several_steps_and_accounts(e):
    e.delete(e.record("app"), e.record("unneeded"))
    e.alias("edge", "app")
    e.record("www", "CNAME", "edge", owned=False)
    e.record("@", "MX", "10 app.example.com")
    e.record("_sip._tcp", "SRV", "1 1 5060 app.example.com")
    e.record("lab", "NS", "app.example.com")
    e.zone("example.org", "ZORG", account=OTHER_ACCOUNT, owned=False)
    e.record("www.example.org", "CNAME", "www", zone="ZORG", owned=False)
    return [
        f"{BREAKS} app A <- edge A, example.com MX, lab NS, www CNAME, www.example.org CNAME, _sip._tcp SRV"
    ]


@shape
def both_ends_go_or_the_pointer_moves_or_was_dead(e):
    e.delete(e.record("app"), e.record("www", "CNAME", "app"))
    e.delete(e.record("old"))
    e.update(e.record("shop", "CNAME", "old"), records=UNKNOWN)
    e.delete(e.record("step", "CNAME", "nowhere"))
    e.record("dead", "CNAME", "step")
    return []


@shape
def a_wildcard_answers_unless_a_name_below_or_another_type_blocks_it(e):
    e.record("*")
    for name in ("free", "parent", "typed"):
        e.delete(e.record(name))
        e.record(f"to-{name}", "CNAME", name)
    e.record("below.parent")
    e.record("typed", "TXT")
    return [f"{BREAKS} parent A <- to-parent CNAME", f"{BREAKS} typed A <- to-typed CNAME"]


@shape
def a_wildcard_that_answered(e):
    e.delete(e.record("*.apps"))
    e.record("shop", "CNAME", "a.b.apps")
    return [f"{BREAKS} *.apps A <- shop CNAME"]


@shape
def a_new_record_hides_the_wildcard(e):
    e.record("*")
    e.record("www", "CNAME", "app")
    e.create("_proof.app", "TXT")
    return [f"{BREAKS} _proof.app TXT <- www CNAME"]


@shape
def an_alias_needs_its_own_type_and_a_cname_an_a_record(e):
    e.record("app")
    e.delete(e.record("app", "AAAA"), e.record("dual"))
    e.record("dual", "AAAA")
    e.alias("edge", "app", "AAAA")
    e.record("www", "CNAME", "app")
    e.record("shop", "CNAME", "dual")
    return [f"{BREAKS} app AAAA <- edge AAAA", f"{BREAKS} dual A <- shop CNAME"]


@shape
def the_type_changes_in_one_batch(e):
    e.update(e.record("app"), type="CNAME", records=["app.example.net"])
    e.record("www", "CNAME", "app")
    return []


@shape
def a_text_record_behind_a_cname(e):
    e.delete(e.record("keys", "TXT"))
    e.record("keys")
    e.record("s1._domainkey", "CNAME", "keys")
    return [f"{BREAKS} keys TXT <- s1._domainkey CNAME"]


@shape
def a_pointer_is_moved_to_a_missing_name_or_into_a_loop(e):
    e.record("app")
    e.update(e.record("www", "CNAME", "app"), records=["ap.example.com"])
    e.update(e.record("a", "CNAME", "app"), records=["b.example.com"])
    e.record("b", "CNAME", "a")
    return [f"{BREAKS} a CNAME <- a CNAME, b CNAME", f"{BREAKS} www CNAME <- www CNAME"]


@shape
def a_second_mail_host_takes_over(e):
    e.delete(e.record("mx1"))
    e.record("mx2")
    e.record("@", "MX", "10 mx1.example.com", "20 mx2.example.com")
    return ["breaks-dependant hint mx1 A <- example.com MX"]


@shape
def split_horizon(e):
    e.zone("example.com", "ZPRIVATE", vpc="vpc-1")
    for name, cut in (("out", "ZMAIN"), ("in", "ZPRIVATE")):
        for zone in ("ZMAIN", "ZPRIVATE"):
            target = e.record(name, zone=zone)
            e.record(f"to-{name}-{zone.lower()}", "CNAME", name, zone=zone)
            if zone == cut:
                e.delete(target)
    return [f"{BREAKS} in A <- to-in-zprivate CNAME", f"{BREAKS} out A <- to-out-zmain CNAME"]


@shape
def private_zones_see_those_of_their_own_network_and_else_public_dns(e):
    e.zone("corp.net", "ZCORP", vpc="vpc-1")
    e.zone("db.example.com", "ZDB", vpc="vpc-1")
    e.zone("example.com", "ZAPART", vpc="vpc-2")
    e.delete(e.record("app"), e.record("main.db", zone="ZDB"))
    e.record("app", zone="ZAPART")
    e.record("app.corp.net", "CNAME", "app", zone="ZCORP")
    e.record("db.corp.net", "CNAME", "main.db", zone="ZCORP")
    e.record("inside", "CNAME", "main.db")
    return [f"{BREAKS} app A <- app.corp.net CNAME", f"{BREAKS} main.db A <- db.corp.net CNAME, inside CNAME"]


@shape
def origins_that_are_used_unused_or_in_a_group(e):
    e.delete(e.record("main"), e.record("api"), e.record("unused"), e.record("first"), e.record("off"))
    e.record("second")
    e.distribution("www", origins=("main", "unused"))
    e.alias("www", "d1.cloudfront.net")
    e.distribution(origins=("second", "api"), paths=["/api/*"])
    e.distribution(origins=("first", "second"), group=True)
    e.distribution(origins=("off",), Enabled=False)
    return [f"{BREAKS} api A <- E2", f"{BREAKS} main A <- E1, www A", "breaks-dependant hint first A <- E3"]


@shape
def a_distribution_goes_loses_an_alias_or_is_disabled(e):
    e.delete(e.distribution("gone"))
    e.update(e.distribution("kept", "lost", "with-record"), aliases=["kept.example.com"])
    e.update(e.distribution("off"), enabled=False)
    for name, number in (("gone", 1), ("kept", 2), ("lost", 2), ("off", 3)):
        e.alias(name, f"d{number}.cloudfront.net", owned=False)
    e.delete(e.alias("with-record", "d2.cloudfront.net"))
    return [f"{BREAKS} E1 <- gone A", f"{BREAKS} E2 <- lost A", f"{BREAKS} E3 <- off A"]


@shape
def an_alias_goes_whose_name_comes_through_another(e):
    e.update(e.distribution("www", "cdn", origins=("missing",)), aliases=["cdn.example.com"])
    e.alias("cdn", "d1.cloudfront.net")
    e.record("www", "CNAME", "cdn")
    return [f"{BREAKS} E1 <- www CNAME"]


@shape
def a_delegation_is_deleted(e):
    _, delegation = e.child(account=OTHER_ACCOUNT, owned=False)
    e.record("wiki.team", zone="ZCHILD", owned=False)
    e.record("help", "CNAME", "wiki.team")
    e.delete(delegation)
    return [f"{BREAKS} team NS <- help CNAME, wiki.team A"]


@shape
def a_delegation_is_pointed_elsewhere(e):
    e.update(e.child()[1], records=["ns1.example.net"])
    e.record("wiki.team", zone="ZCHILD")
    return [f"{BREAKS} team NS <- wiki.team A"]


@shape
def a_delegation_moves_to_a_zone_that_lacks_one_name(e):
    e.update(e.child()[1], records=servers_of("ZNEW"))
    e.zone("team.example.com", "ZNEW")
    for name, zone in (("wiki.team", "ZCHILD"), ("wiki.team", "ZNEW"), ("git.team", "ZCHILD")):
        e.record(name, zone=zone)
    return [f"{BREAKS} team NS <- git.team A"]


@shape
def a_delegation_goes_with_its_zone_or_is_empty_or_its_names_move_up(e):
    e.delete(*e.child(), e.record("wiki.team", zone="ZCHILD"))
    e.delete(e.child("empty", "ZEMPTY")[1])
    e.delete(e.child("merged", "ZMERGED")[1])
    e.record("a.merged", zone="ZMERGED")
    e.create("a.merged")
    e.delete(e.record("vendor", "NS", "ns1.example.net"))
    return []


@shape
def a_new_delegation_hides_the_names_under_it(e):
    e.zone("team.example.com", "ZCHILD")
    e.record("wiki.team")
    e.record("help", "CNAME", "wiki.team")
    e.create("team", "NS", *servers_of("ZCHILD"))
    return [f"{BREAKS} team NS <- help CNAME, wiki.team A"]


@shape
def a_zone_is_destroyed_under_its_delegation(e):
    e.delete(e.child()[0])
    return [f"{BREAKS} ZCHILD <- team NS"]


@shape
def a_zone_is_replaced_with_and_without_its_delegation(e):
    new = {"id": UNKNOWN, "zone_id": UNKNOWN, "name_servers": UNKNOWN}
    e.replace(e.child()[0], **new)
    zone, delegation = e.child("lab", "ZLAB")
    e.replace(zone, **new)
    e.update(delegation, records=UNKNOWN)
    return ["zone-replaced certain ZCHILD <- team NS", "zone-replaced conditional ZLAB"]


@shape
def a_zone_is_replaced_for_a_new_delegation_set(e):
    e.replace(e.child()[0], id=UNKNOWN, zone_id=UNKNOWN, name_servers=UNKNOWN, delegation_set_id=UNKNOWN)
    e.add("aws_route53_delegation_set")
    return ["zone-replaced certain ZCHILD <- team NS"]


@shape
def a_registered_domains_zone_is_destroyed(e):
    e.register(*servers_of("ZMAIN"))
    e.delete(next(iter(e.resources)))
    return [f"{BREAKS} ZMAIN <- example.com"]


@shape
def a_registration_is_pointed_elsewhere(e):
    e.register(*servers_of("ZMAIN"))
    e.record("www")
    servers = [{"name": name} for name in servers_of("ZMAIN")]
    domain = e.resource(
        "aws_route53domains_registered_domain", domain_name="example.com", name_server=servers
    )
    e.update(domain, name_server=[{"name": "ns1.example.net"}])
    return [f"{BREAKS} example.com <- example.com, www A"]


@shape
def signing_stops_with_and_without_its_ds_record(e):
    for label, zone_id in (("team", "ZCHILD"), ("lab", "ZLAB")):
        e.child(label, zone_id)
        e.account("zones")[zone_id]["signing"] = True
        e.record(f"www.{label}", zone=zone_id)
        ds = e.record(label, "DS", "1 13 2 ab")
        e.delete(
            e.resource("aws_route53_hosted_zone_dnssec", hosted_zone_id=zone_id, signing_status="SIGNING")
        )
    e.delete(ds)
    return [f"{BREAKS} ZCHILD <- team NS, www.team A"]


@shape
def caa_climbs_to_the_nearest_set(e):
    e.update(e.record("@", "CAA", AMAZON), records=[OTHER_CA])
    e.record("near", "CAA", '0 issue "AmazonTrust.com; x=1"')
    for name in ("a.b", "x.near"):
        e.certificate(name)
    e.certificate("idle", InUseBy=[])
    return [f"{BREAKS} example.com CAA <- a.b"]


@shape
def caa_is_deleted_under_a_stricter_set(e):
    e.record("@", "CAA", OTHER_CA)
    e.delete(e.record("shop", "CAA", AMAZON))
    e.certificate("shop")
    return [f"{BREAKS} shop CAA <- shop"]


@shape
def issuewild_binds_only_wildcards(e):
    e.create("@", "CAA", AMAZON, '0 issuewild ";"')
    e.certificate("*.shop")
    e.certificate("www")
    return [f"{BREAKS} example.com CAA <- *.shop"]


@shape
def caa_behind_a_cname_that_we_cannot_follow(e):
    e.create("@", "CAA", OTHER_CA)
    e.record("shop", "CNAME", "shops.example.net")
    e.certificate("shop")
    return ["breaks-dependant conditional example.com CAA <- shop"]


@shape
def a_validation_record_gets_another_value_and_one_is_replaced(e):
    e.update(e.certificate("shop"), records=["_other.acm-validations.aws."])
    e.replace(e.certificate("www"))
    name = next(v["name"] for v in e.resources.values() if v.get("name", "").endswith(".shop.example.com"))
    return [f"{BREAKS} {name.removesuffix('.example.com')} CNAME <- shop"]


@shape
def weighted_sets(e):
    e.delete(e.record("drained", member="blue", weight=9))
    e.record("drained", member="green", weight=0)
    e.delete(e.record("shared", member="blue", weight=9))
    e.record("shared", member="green", weight=1)
    e.update(e.record("swap", member="blue", weight=9), weighted_routing_policy=[{"weight": 0}])
    e.update(e.record("swap", member="green", weight=0), weighted_routing_policy=[{"weight": 9}])
    e.delete(e.record("whole", member="blue", weight=9), e.record("whole", member="green", weight=0))
    return ["last-member certain drained A blue <- drained A"]


@shape
def the_target_of_a_member_with_and_without_traffic(e):
    e.delete(e.record("a"), e.record("b"))
    e.record("c")
    for target, weight in (("a", 1), ("b", 0), ("c", 1)):
        e.record("api", "CNAME", target, member=target, weight=weight)
    return [f"{BREAKS} a A <- api CNAME a", "breaks-dependant hint b A <- api CNAME b"]


@shape
def failover_sets(e):
    up, down = e.health_check("up", True), e.health_check("down", False)
    for name, standby in (("bad", down), ("good", up)):
        e.delete(e.record(name, member="main", failover="PRIMARY", check=up))
        e.record(name, member="standby", failover="SECONDARY", check=standby)
    return ["last-member certain bad A main <- bad A"]


@shape
def geolocation_sets(e):
    e.delete(e.record("no-default", member="rest", country="*"))
    e.record("no-default", member="de", country="DE")
    e.delete(e.record("covered", member="de", country="DE"))
    e.record("covered", member="rest", country="*")
    return ["last-member certain no-default A rest <- no-default A"]


@shape
def the_last_mx_and_a_null_one(e):
    e.delete(e.record("@", "MX", "10 mx.example.net"), e.record("parked", "MX", "0 ."))
    return ["last-member conditional example.com MX <- mail to example.com"]


@shape
def gaps(e):
    e.replace(e.record("app"))
    e.record("www", "CNAME", "app")
    e.replace(e.record("note", "TXT"))
    e.replace(e.record("tainted"))
    for name in ("respelled", "@"):
        address = e.record(name)
        e.replace(address, name=name.strip("@"))
        e.changes[address]["change"]["replace_paths"] = [["name"]]
    e.replace(e.record("api", member="blue", weight=1))
    e.record("api", member="green", weight=1)
    e.replace(e.record("retyped"), **record_attributes("retyped", "CNAME", "app.example.net"))
    return [
        "record-gap certain app A <- www CNAME",
        "record-gap certain retyped A",
        "record-gap certain tainted A",
        "record-gap certain example.com A",
        "record-gap hint respelled A",
        "record-gap hint api A blue",
        "record-gap hint note TXT",
    ]


@shape
def a_gap_that_no_edit_of_the_record_asks_for(e):
    address = e.record("app")
    e.replace(address, zone_id=UNKNOWN)
    e.changes[address]["change"]["replace_paths"] = [["zone_id"]]
    return ["record-gap conditional app A"]


@shape
def traffic_falls_or_is_moved_to_a_member_that_leads_nowhere(e):
    e.record("up")
    e.delete(e.record("safe", "CNAME", "up", member="main", failover="PRIMARY"))
    e.record("safe", "CNAME", "gone", member="standby", failover="SECONDARY")
    e.record("canary", "CNAME", "up", member="blue", weight=9)
    green = e.record("canary", "CNAME", "gone", member="green", weight=0)
    e.update(green, weighted_routing_policy=[{"weight": 1}])
    return [
        f"{BREAKS} canary CNAME green <- canary CNAME green",
        "last-member certain safe CNAME main <- safe CNAME",
    ]


@shape
def no_query_reaches_the_pointer(e):
    e.child()
    e.delete(e.record("app"))
    e.record("hidden.team", "CNAME", "app")
    e.zone("team.example.com", "ZSTALE")
    e.delete(e.record("app.team", zone="ZSTALE"), e.record("team", "MX", "1 mx.example.net", zone="ZSTALE"))
    e.record("www.team", "CNAME", "app.team", zone="ZSTALE")
    return []


@shape
def an_origin_that_led_nowhere_for_another_reason(e):
    e.zone("team.example.com", "ZCHILD")
    e.distribution(origins=("origin.team",))
    e.delete(e.record("origin.team", zone="ZCHILD"))
    e.create("team", "NS", *servers_of("ZCHILD"))
    return []


@shape
def a_list_sweeps_away_what_another_zone_needs(e):
    e.zone("example.org", "ZORG")
    e.record("host.example.org", zone="ZORG", owned=False)
    e.record("www", "CNAME", "host.example.org")
    e.add("aws_route53_records_exclusive", zone_id="ZORG", resource_record_set=[])
    return [f"{BREAKS} host.example.org A <- www CNAME"]


@shape
def caa_with_a_critical_tag_or_behind_a_cname(e):
    e.create("strict", "CAA", AMAZON, '128 future "x"')
    e.certificate("strict")
    e.zone("example.org", "ZORG")
    e.record("host.example.org", zone="ZORG")
    e.create("host.example.org", "CAA", OTHER_CA, zone="ZORG")
    e.record("shop", "CNAME", "host.example.org")
    e.certificate("shop")
    return [f"{BREAKS} host.example.org CAA <- shop", f"{BREAKS} strict CAA <- strict"]


@shape
def signing_stops_with_the_registrars_ds_record(e):
    e.register(*servers_of("ZMAIN"))
    e.account("domains")["example.com"]["DnssecKeys"] = [{"Id": "key"}]
    e.account("zones")["ZMAIN"]["signing"] = True
    e.record("www")
    e.delete(
        e.resource("aws_route53_hosted_zone_dnssec", hosted_zone_id="ZMAIN", signing_status="SIGNING"),
        e.resource("aws_route53domains_delegation_signer_record", domain_name="example.com"),
    )
    return []


@pytest.mark.parametrize("build", SHAPES, ids=lambda build: build.__name__)
def test_a_plan(build, tmp_path):
    assert_gate(build, tmp_path)
