"""The tags of zones and health checks."""

from ..wire import AwsError
from .health_checks import GetHealthCheck
from .zones import own_zone


def _tagged(call, p):
    if p["ResourceType"] == "healthcheck":
        return GetHealthCheck(call, {"HealthCheckId": p["ResourceId"]})["HealthCheck"]
    return own_zone(call, p["ResourceId"])


def ListTagsForResource(call, p):
    return {"ResourceTagSet": {**p, "Tags": _tagged(call, p)["tags"]}}


def ListTagsForResources(call, p):
    if len(p["ResourceIds"]) > 10:
        raise AwsError("InvalidInput", "at most 10 resource ids")
    each = ({"ResourceType": p["ResourceType"], "ResourceId": i} for i in p["ResourceIds"])
    return {"ResourceTagSets": [ListTagsForResource(call, one)["ResourceTagSet"] for one in each]}


def ChangeTagsForResource(call, p):
    owner, added = _tagged(call, p), p.get("AddTags", [])
    gone = {*p.get("RemoveTagKeys", []), *(tag["Key"] for tag in added)}
    owner["tags"] = [tag for tag in owner["tags"] if tag["Key"] not in gone] + added
