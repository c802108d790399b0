s3 = client("s3")
config = s3.get_bucket_replication(Bucket="example-data")["ReplicationConfiguration"]
config["Rules"][0]["Destination"]["StorageClass"] = "GLACIER"
s3.put_bucket_replication(Bucket="example-data", ReplicationConfiguration=config)
