"""Without a plan, an update starts from what AWS holds, as it does after Terraform's refresh."""

from tests.driver import CASES, state_of, world_of
from tests.lab.fakeaws import route53
from tests.lab.fakeaws.server import MAIN_ACCOUNT
from tests.lab.score import initialised
from tests.predict.builders import ZONE, api_record, scan, state, told, world, zone

CASE = "healthy-site-provider-4"


def scan_site(folder, served, *edits):
    main = initialised(CASES / CASE, "aws4", folder / "config") / "main.tf"
    for old, new in edits:
        main.write_text(main.read_text().replace(old, new))
    return scan(folder, served, "state.json", "--tf-dir", "config", state=state_of(CASE))


def with_an_alias_added_by_hand():
    served = world_of(CASE)
    account = served[MAIN_ACCOUNT]
    [site] = [each for each in account["distributions"].values() if each.get("tags")]
    site["DistributionConfig"]["Aliases"]["Items"].append("more.cdn.example.com")
    [zone] = account["zones"].values()
    values = [{"Value": site["DomainName"]}]
    zone["records"].append(
        {"Name": "more.cdn.example.com.", "Type": "CNAME", "TTL": 60, "ResourceRecords": values}
    )
    zone["records"].sort(key=route53.order)
    return served


def test_an_update_takes_away_an_alias_that_was_added_by_hand(tmp_path):
    [finding] = scan_site(tmp_path, with_an_alias_added_by_hand()).findings("breaks-dependant")
    assert finding["dependants"] == ["more.cdn.example.com CNAME"]


def test_an_update_keeps_what_ignore_changes_covers_as_aws_has_it(tmp_path):
    edit = ('"PriceClass_100"', '"PriceClass_200"\n  lifecycle { ignore_changes = [aliases] }')
    result = scan_site(tmp_path, with_an_alias_added_by_hand(), edit)
    assert [(each["check"], each["attribute"]) for each in result.findings()] == [("changed", "aliases")]


def test_undoing_a_change_by_hand_can_be_refused(tmp_path):
    served = world_of(CASE)
    [check] = served[MAIN_ACCOUNT]["health_checks"].values()
    check["HealthCheckConfig"]["Regions"] = ["us-east-1", "us-west-1", "eu-west-1"]
    [failure] = scan_site(tmp_path, served).findings("failing-apply")
    assert failure["address"] == "aws_route53_health_check.origin"
    assert "regions" in failure["summary"]


def test_an_import_is_updated_only_where_it_differs_from_what_is_live(tmp_path):
    """The name that it is pointed at has no record."""
    served = world(
        zone(api_record("_a_b.example.com", "CNAME", "www.example.com"), api_record("www.example.com"))
    )
    (tmp_path / "config").mkdir()
    found = []
    for target in ("www", "gone"):
        (tmp_path / "config/main.tf").write_text(f"""
            import {{
              to = aws_route53_record.link
              id = "{ZONE}__a_b.example.com_CNAME"
            }}
            resource "aws_route53_record" "link" {{
              zone_id = "{ZONE}"
              name    = "_a_b.example.com"
              type    = "CNAME"
              ttl     = 300
              records = ["{target}.example.com"]
            }}
        """)
        found.append(
            told(scan(tmp_path, served, "state.json", "--tf-dir", "config", state=state({})), "check")
        )
    assert found == [[], [("breaks-dependant",)]]


def test_every_live_value_that_ignore_changes_keeps_can_be_sent_again(tmp_path):
    served = with_an_alias_added_by_hand()
    [site] = [each for each in served[MAIN_ACCOUNT]["distributions"].values() if each.get("tags")]
    config = site["DistributionConfig"]
    for origin in config["Origins"]["Items"]:
        origin["ConnectionTimeout"] = 5
    for behavior in (config["DefaultCacheBehavior"], *config["CacheBehaviors"]["Items"]):
        behavior["Compress"] = not behavior.get("Compress")
    ignored = "aliases, origin, default_cache_behavior, ordered_cache_behavior"
    edit = ('"PriceClass_100"', f'"PriceClass_200"\n  lifecycle {{ ignore_changes = [{ignored}] }}')
    result = scan_site(tmp_path, served, edit)
    assert {each["check"] for each in result.findings()} == {"changed"}
