provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket" "data" {
  bucket = "example-data"
}

resource "aws_s3_bucket_versioning" "data" {
  bucket = aws_s3_bucket.data.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_replication_configuration" "data" {
  bucket = aws_s3_bucket.data.bucket
  role   = "arn:aws:iam::111111111111:role/replication"
  rule {
    id     = "backup"
    status = "Enabled"
    destination {
      bucket = "arn:aws:s3:::example-backup"
    }
  }
  depends_on = [aws_s3_bucket_versioning.data]
}
