client("route53").change_resource_record_sets(
    HostedZoneId=zone,
    ChangeBatch={
        "Changes": [
            {
                "Action": "DELETE",
                "ResourceRecordSet": {
                    "Name": "*.apps.example.com",
                    "Type": "AAAA",
                    "TTL": 300,
                    "ResourceRecords": [{"Value": "2001:db8::1"}],
                },
            }
        ]
    },
)
client("route53").change_resource_record_sets(
    HostedZoneId=zone,
    ChangeBatch={
        "Changes": [
            {
                "Action": "UPSERT",
                "ResourceRecordSet": {
                    "Name": "example.com",
                    "Type": "MX",
                    "TTL": 300,
                    "ResourceRecords": [{"Value": "10 a.example.net"}],
                },
            }
        ]
    },
)
cloudfront = client("cloudfront")
site = next(
    d["Id"] for d in cloudfront.list_distributions()["DistributionList"]["Items"] if d["Aliases"]["Quantity"]
)
reply = cloudfront.get_distribution_config(Id=site)
config = reply["DistributionConfig"]
next(o for o in config["Origins"]["Items"] if o["Id"] == "api")["CustomHeaders"]["Items"][0][
    "HeaderValue"
] = "lab-secret-rotated"
cloudfront.update_distribution(Id=site, IfMatch=reply["ETag"], DistributionConfig=config)
s3 = client("s3")
config = s3.get_bucket_replication(Bucket="example-data")["ReplicationConfiguration"]
config["Rules"][1]["Status"] = "Disabled"
s3.put_bucket_replication(Bucket="example-data", ReplicationConfiguration=config)
