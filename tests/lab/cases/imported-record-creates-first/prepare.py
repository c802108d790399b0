route53 = client("route53")
own = route53.create_hosted_zone(Name="s000.example.com", CallerReference="0")["HostedZone"]["Id"]
record = {
    "Name": "www.s000.example.com",
    "Type": "A",
    "TTL": 300,
    "ResourceRecords": [{"Value": "192.0.2.1"}],
}
route53.change_resource_record_sets(
    HostedZoneId=own, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
)
