provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket" "data" {
  bucket = "example-data"
  versioning {
    enabled = true
  }

}

resource "aws_s3_bucket_replication_configuration" "data" {
  bucket     = "example-data"
  role       = "arn:aws:iam::111111111111:role/replication"
  depends_on = [aws_s3_bucket.data]
  rule {
    status = "Enabled"
    id     = "backup"
    destination {
      bucket = "arn:aws:s3:::example-backup"
    }

  }

}
