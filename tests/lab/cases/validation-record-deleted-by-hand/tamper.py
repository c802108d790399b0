route53 = client("route53")
proof = next(
    r
    for r in route53.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
    if r["Type"] == "CNAME" and r["Name"][0] == "_"
)
route53.change_resource_record_sets(
    HostedZoneId=zone, ChangeBatch={"Changes": [{"Action": "DELETE", "ResourceRecordSet": proof}]}
)
