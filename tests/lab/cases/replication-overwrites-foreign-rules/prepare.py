s3 = client("s3", "us-east-1")
s3.create_bucket(Bucket="example-data")
s3.put_bucket_versioning(Bucket="example-data", VersioningConfiguration={"Status": "Enabled"})
s3 = client("s3", "eu-west-1")
s3.create_bucket(Bucket="example-backup", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
s3.put_bucket_versioning(Bucket="example-backup", VersioningConfiguration={"Status": "Enabled"})
s3.create_bucket(Bucket="example-archive", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
s3.put_bucket_versioning(Bucket="example-archive", VersioningConfiguration={"Status": "Enabled"})
rule = {
    "ID": "archive",
    "Status": "Enabled",
    "Prefix": "",
    "Destination": {"Bucket": "arn:aws:s3:::example-archive"},
}
client("s3").put_bucket_replication(
    Bucket="example-data",
    ReplicationConfiguration={"Role": "arn:aws:iam::111111111111:role/replication", "Rules": [rule]},
)
