record = {"Name": "www.example.com", "Type": "TXT", "TTL": 300, "ResourceRecords": [{"Value": '"verified"'}]}
client("route53").change_resource_record_sets(
    HostedZoneId=zone, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
)
