provider "aws" {
  region = "us-east-1"
}

resource "aws_route53_zone" "site" {
  name          = "example.org"
  force_destroy = true
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.site.zone_id
  name    = "www"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}
