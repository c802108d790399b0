provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket" "backup" {
  bucket = "example-replica"
  versioning {
    enabled = true
  }
}

resource "aws_s3_bucket_replication_configuration" "data" {
  bucket = "example-data"
  role   = "arn:aws:iam::111111111111:role/replication"
  rule {
    id     = "backup"
    status = "Enabled"
    filter {}
    delete_marker_replication {
      status = "Disabled"
    }
    destination {
      bucket = aws_s3_bucket.backup.arn
    }
  }
}
