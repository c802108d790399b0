client("s3").delete_bucket_replication(Bucket="example-data")
