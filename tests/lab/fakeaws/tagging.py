"""The Resource Groups Tagging API: a region's tagged resources. Global services are in us-east-1."""

from .paging import page
from .wire import AwsError


def _resources(call):
    """Each resource's type, ARN, region and the object that has its tags."""
    for arn, certificate in call.own("certificates").items():
        yield "acm:certificate", arn, arn.split(":")[3], certificate
    for distribution in call.own("distributions").values():
        yield "cloudfront:distribution", distribution["ARN"], "us-east-1", distribution
    for kind, name in (("zones", "hostedzone"), ("health_checks", "healthcheck")):
        for item_id, item in call.own(kind).items():
            yield f"route53:{name}", f"arn:{call.partition}:route53:::{name}/{item_id}", "us-east-1", item
    for name, bucket in call.own("buckets").items():
        yield "s3:bucket", f"arn:{call.partition}:s3:::{name}", bucket["BucketRegion"], bucket


def GetResources(call, p):
    """What was never tagged is left out. `stale_tags`, by ARN, is what an index that lags still holds."""
    arns, types = p.get("ResourceARNList"), p.get("ResourceTypeFilters")
    if arns and (len(arns) > 100 or p.keys() & {"ResourceTypeFilters", "TagFilters", "ResourcesPerPage"}):
        raise AwsError("InvalidParameterException", "ResourceARNList has at most 100, and stands alone.")
    found = []
    for kind, arn, region, item in _resources(call):
        tags = call.account.get("stale_tags", {}).get(arn, item.get("tags"))
        wanted = (not arns or arn in arns) and (not types or kind in types or kind.partition(":")[0] in types)
        if tags and wanted and region == call.region:
            found.append({"ResourceARN": arn, "Tags": [{"Value": "", **tag} for tag in tags]})
    found, more = page(found, p.get("PaginationToken"), p.get("ResourcesPerPage"), 100)
    return {"ResourceTagMappingList": found, "PaginationToken": more or ""}
