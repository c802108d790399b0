route53 = client("route53")
site = next(z["Id"] for z in route53.list_hosted_zones()["HostedZones"] if z["Name"] == "example.org.")
record = {"Name": "mail.example.org", "Type": "A", "TTL": 300, "ResourceRecords": [{"Value": "192.0.2.9"}]}
route53.change_resource_record_sets(
    HostedZoneId=site, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
)
