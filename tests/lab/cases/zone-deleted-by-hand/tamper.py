route53 = client("route53")
gone = next(z["Id"] for z in route53.list_hosted_zones()["HostedZones"] if z["Name"] == "example.org.")
records = route53.list_resource_record_sets(HostedZoneId=gone)["ResourceRecordSets"]
changes = [{"Action": "DELETE", "ResourceRecordSet": r} for r in records if r["Type"] == "A"]
route53.change_resource_record_sets(HostedZoneId=gone, ChangeBatch={"Changes": changes})
route53.delete_hosted_zone(Id=gone)
