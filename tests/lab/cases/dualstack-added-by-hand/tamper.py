route53 = client("route53")
record = next(
    r
    for r in route53.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
    if "AliasTarget" in r
)
record["AliasTarget"]["DNSName"] = "dualstack." + record["AliasTarget"]["DNSName"]
route53.change_resource_record_sets(
    HostedZoneId=zone, ChangeBatch={"Changes": [{"Action": "UPSERT", "ResourceRecordSet": record}]}
)
