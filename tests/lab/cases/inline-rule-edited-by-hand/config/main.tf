provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket" "data" {
  bucket = "example-data"
  versioning {
    enabled = true
  }
  replication_configuration {
    role = "arn:aws:iam::111111111111:role/replication"
    rules {
      id     = "docs"
      status = "Enabled"
      prefix = "docs/"
      destination {
        bucket        = "arn:aws:s3:::example-backup"
        storage_class = "STANDARD"
      }
    }
  }
}
