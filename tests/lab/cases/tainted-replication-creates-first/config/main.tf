provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket_replication_configuration" "data" {
  bucket = "example-data"
  role   = "arn:aws:iam::111111111111:role/replication"
  rule {
    id     = "backup"
    status = "Enabled"
    destination {
      bucket = "arn:aws:s3:::example-backup"
    }
  }
  lifecycle {
    create_before_destroy = true
  }
}
