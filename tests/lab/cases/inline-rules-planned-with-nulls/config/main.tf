provider "aws" {
  region = "us-east-1"
}

resource "aws_s3_bucket" "copy_no_priority" {
  bucket = "example-no-priority-copy"
  versioning {
    enabled = true
  }
}

resource "aws_s3_bucket" "no_priority" {
  bucket = "example-no-priority"
  versioning {
    enabled = true
  }
  replication_configuration {
    role = "arn:aws:iam::111111111111:role/replication"
    rules {
      id = "all"
      status = "Enabled"
      destination {
        bucket = aws_s3_bucket.copy_no_priority.arn
      }
    }
  }
}

resource "aws_s3_bucket" "copy_no_tags" {
  bucket = "example-no-tags-copy"
  versioning {
    enabled = true
  }
}

resource "aws_s3_bucket" "no_tags" {
  bucket = "example-no-tags"
  versioning {
    enabled = true
  }
  replication_configuration {
    role = "arn:aws:iam::111111111111:role/replication"
    rules {
      id = "all"
      status = "Enabled"
      priority = 1
      filter { prefix = "a/" }
      destination {
        bucket = aws_s3_bucket.copy_no_tags.arn
      }
    }
  }
}

resource "aws_s3_bucket" "copy_no_prefix" {
  bucket = "example-no-prefix-copy"
  versioning {
    enabled = true
  }
}

resource "aws_s3_bucket" "no_prefix" {
  bucket = "example-no-prefix"
  versioning {
    enabled = true
  }
  replication_configuration {
    role = "arn:aws:iam::111111111111:role/replication"
    rules {
      id = "all"
      status = "Enabled"
      priority = 1
      filter { tags = { Keep = "yes" } }
      destination {
        bucket = aws_s3_bucket.copy_no_prefix.arn
      }
    }
  }
}
