provider "aws" {
  region = "us-east-1"
}

provider "aws" {
  alias  = "eu"
  region = "eu-west-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_health_check" "origin" {
  type              = "HTTP"
  fqdn              = "origin.example.net"
  port              = 80
  resource_path     = "/"
  failure_threshold = 3
  request_interval  = 30
}

resource "aws_route53_record" "replica" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "replica"
  type    = "TXT"
  ttl     = 300
  records = ["example-backup"]
}

resource "aws_s3_bucket_versioning" "backup" {
  bucket     = "example-backup"
  provider   = aws.eu
  depends_on = [aws_route53_record.replica]
  versioning_configuration {
    status = "Enabled"
  }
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
