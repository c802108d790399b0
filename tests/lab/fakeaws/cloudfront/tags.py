"""The tags of distributions, functions and VPC origins."""

from .parts import find

KINDS = {"distribution": "distributions", "function": "functions", "vpcorigin": "vpc_origins"}


def _tagged(call, p):
    kind, _, item_id = p["Resource"].rpartition(":")[2].partition("/")
    return find(
        call, KINDS[kind], item_id, "NoSuchDistribution" if kind == "distribution" else "NoSuchResource"
    )


def ListTagsForResource(call, p):
    return {"Tags": {"Items": _tagged(call, p).get("tags", [])}}


def UntagResource(call, p):
    owner = _tagged(call, p)
    owner["tags"] = [tag for tag in owner.get("tags", []) if tag["Key"] not in p["TagKeys"]["Items"]]


def TagResource(call, p):
    UntagResource(call, {**p, "TagKeys": {"Items": [tag["Key"] for tag in p["Tags"]["Items"]]}})
    _tagged(call, p)["tags"] += p["Tags"]["Items"]
