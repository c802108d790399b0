client("route53").change_resource_record_sets(
    HostedZoneId=zone,
    ChangeBatch={
        "Changes": [
            {
                "Action": "UPSERT",
                "ResourceRecordSet": {
                    "Name": "example.com",
                    "Type": "CAA",
                    "TTL": 300,
                    "ResourceRecords": [{"Value": '0 issue "letsencrypt.org"'}],
                },
            },
            {
                "Action": "UPSERT",
                "ResourceRecordSet": {
                    "Name": "shop.example.com",
                    "Type": "CAA",
                    "TTL": 300,
                    "ResourceRecords": [{"Value": '0 issue "amazontrust.com"'}],
                },
            },
        ]
    },
)
