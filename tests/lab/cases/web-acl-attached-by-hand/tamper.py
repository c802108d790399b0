cloudfront = client("cloudfront")
[site] = cloudfront.list_distributions()["DistributionList"]["Items"]
reply = cloudfront.get_distribution_config(Id=site["Id"])
acl = "arn:aws:wafv2:us-east-1:111111111111:global/webacl/edge/473e64fd-f30b-4765-81a0-62ad96dd167a"
cloudfront.update_distribution(
    Id=site["Id"], IfMatch=reply["ETag"], DistributionConfig={**reply["DistributionConfig"], "WebACLId": acl}
)
