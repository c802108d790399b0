"""Fields that the lowest botocore lacks. `make test-lowest` runs this with that botocore."""

import json

from tests.driver import serve, state_of, tfaudit, world_of
from tests.lab.fakeaws.server import MAIN_ACCOUNT

CASE = "healthy-site-provider-6"


def test_newer_fields_that_are_set_on_both_sides_are_no_drift(tmp_path):
    state, world = state_of(CASE), world_of(CASE)
    resources = (each for each in state["resources"] if each["type"] == "aws_cloudfront_distribution")
    stored = next(resources)["instances"][0]["attributes"]
    live = world[MAIN_ACCOUNT]["distributions"][stored["id"]]["DistributionConfig"]

    stored["default_cache_behavior"][0]["grpc_config"] = [{"enabled": True}]
    live["DefaultCacheBehavior"]["GrpcConfig"] = {"Enabled": True}
    stored["anycast_ip_list_id"] = live["AnycastIpListId"] = "aip_1"
    origin = stored["origin"][0]
    [live_origin] = (each for each in live["Origins"]["Items"] if each["Id"] == origin["origin_id"])
    origin["response_completion_timeout"] = live_origin["ResponseCompletionTimeout"] = 90
    live["Comment"] = "a field that every botocore has"

    (tmp_path / "state.json").write_text(json.dumps(state))
    with serve(world) as aws:
        result = tfaudit("scan", "state.json", "--format=json", aws=aws, cwd=tmp_path)
    assert result.json["complete"], result.json["errors"]
    assert [finding["attribute"] for finding in result.findings()] == ["comment"]
