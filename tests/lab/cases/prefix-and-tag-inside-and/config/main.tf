provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket_replication_configuration" "data" {
  bucket = "example-data"
  role   = "arn:aws:iam::111111111111:role/replication"
  rule {
    id       = "backup"
    status   = "Enabled"
    priority = 1
    filter {
      and {
        prefix = "logs/"
        tags   = { tier = "gold" }
      }
    }
    delete_marker_replication {
      status = "Disabled"
    }
    destination {
      bucket = "arn:aws:s3:::example-backup"
    }
  }
  rule {
    status   = "Enabled"
    priority = 2
    filter {}
    delete_marker_replication {
      status = "Enabled"
    }
    destination {
      bucket = "arn:aws:s3:::example-archive"
    }
  }
}
