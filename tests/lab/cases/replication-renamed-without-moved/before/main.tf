provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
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
}

resource "aws_route53_record" "replica" {
  zone_id    = data.aws_route53_zone.main.zone_id
  name       = "replica"
  type       = "TXT"
  ttl        = 300
  records    = ["example-backup"]
  depends_on = [aws_s3_bucket_replication_configuration.data]
}
