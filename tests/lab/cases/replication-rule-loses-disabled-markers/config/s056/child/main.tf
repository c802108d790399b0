terraform {
  required_providers {
    aws = { "source" = "hashicorp/aws", "configuration_aliases" = [aws.eu] }
  }
}

resource "aws_s3_bucket" "copy" {
  bucket = "example-s056-copy-0"
}

resource "aws_s3_bucket_versioning" "copy" {
  bucket = aws_s3_bucket.copy.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket" "data" {
  bucket = "example-s056-data-2"
}

resource "aws_s3_bucket_versioning" "data" {
  bucket = local.aws_s3_bucket_data_id
  versioning_configuration {
    status = "Enabled"
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_bucket_replication_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  role = "arn:aws:iam::111111111111:role/replication"
  rule {
    id = "r0"
    status = "Enabled"
    priority = 1
    filter {
      tag {
        key = "Keep"
        value = "yes"
      }
    }
    destination {
      bucket = aws_s3_bucket.copy.arn
    }
  }
  rule {
    id = "r1"
    status = "Enabled"
    priority = 2
    filter {
    }
    destination {
      bucket = aws_s3_bucket.copy.arn
    }
    delete_marker_replication {
      status = "Disabled"
    }
  }
  depends_on = [aws_s3_bucket_versioning.copy, aws_s3_bucket_versioning.data]
}

locals {
  aws_s3_bucket_data_id = aws_s3_bucket.data.id
}
