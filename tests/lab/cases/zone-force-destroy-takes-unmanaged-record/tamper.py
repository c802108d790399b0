team = next(key for key, item in world["111111111111"]["zones"].items() if item["Name"].startswith("team."))
record = {
    "Name": "vpn.team.example.com",
    "Type": "A",
    "TTL": 300,
    "ResourceRecords": [{"Value": "198.51.100.4"}],
}
client("route53").change_resource_record_sets(
    HostedZoneId=team, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
)
