cloudfront = client("cloudfront")
for summary in cloudfront.list_distributions()["DistributionList"]["Items"]:
    reply = cloudfront.get_distribution_config(Id=summary["Id"])
    config = reply["DistributionConfig"]
    group = config["OriginGroups"]["Items"][0]
    reordered = {
        "behaviours": [config["CacheBehaviors"]],
        "members": [group["Members"]],
        "sets": [config["Origins"], group["FailoverCriteria"]["StatusCodes"]],
    }
    for listed in reordered[config["Comment"]]:
        listed["Items"].reverse()
    cloudfront.update_distribution(Id=summary["Id"], IfMatch=reply["ETag"], DistributionConfig=config)
