"""Without a plan, an update starts from what AWS holds, as it does after Terraform's refresh."""

from tests.driver import CASES, state_of, world_of
from tests.lab.fakeaws import route53
from tests.lab.fakeaws.server import MAIN_ACCOUNT
from tests.lab.score import initialised
from tests.predict.builders import scan

CASE = "healthy-site-provider-4"


def scan_site(folder, world, *edits):
    main = initialised(CASES / CASE, "aws4", folder / "config") / "main.tf"
    for old, new in edits:
        main.write_text(main.read_text().replace(old, new))
    return scan(folder, world, "state.json", "--tf-dir", "config", state=state_of(CASE))


def with_an_alias_added_by_hand():
    world = world_of(CASE)
    account = world[MAIN_ACCOUNT]
    [site] = [each for each in account["distributions"].values() if each.get("tags")]
    site["DistributionConfig"]["Aliases"]["Items"].append("more.cdn.example.com")
    [zone] = account["zones"].values()
    values = [{"Value": site["DomainName"]}]
    zone["records"].append(
        {"Name": "more.cdn.example.com.", "Type": "CNAME", "TTL": 60, "ResourceRecords": values}
    )
    zone["records"].sort(key=route53.order)
    return world


def test_an_update_takes_away_an_alias_that_was_added_by_hand(tmp_path):
    [finding] = scan_site(tmp_path, with_an_alias_added_by_hand()).findings("breaks-dependant")
    assert finding["dependants"] == ["more.cdn.example.com CNAME"]


def test_an_update_keeps_what_ignore_changes_covers_as_aws_has_it(tmp_path):
    edit = ('"PriceClass_100"', '"PriceClass_200"\n  lifecycle { ignore_changes = [aliases] }')
    result = scan_site(tmp_path, with_an_alias_added_by_hand(), edit)
    assert [(each["check"], each["attribute"]) for each in result.findings()] == [("changed", "aliases")]


def test_undoing_a_change_by_hand_can_be_refused(tmp_path):
    world = world_of(CASE)
    [check] = world[MAIN_ACCOUNT]["health_checks"].values()
    check["HealthCheckConfig"]["Regions"] = ["us-east-1", "us-west-1", "eu-west-1"]
    [failure] = scan_site(tmp_path, world).findings("failing-apply")
    assert failure["address"] == "aws_route53_health_check.origin"
    assert "regions" in failure["summary"]
