provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_zone" "site" {
  name = "example.org"
}

resource "aws_route53_record" "address" {
  zone_id = aws_route53_zone.site.zone_id
  name    = "www"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}

resource "aws_route53_record" "name" {
  zone_id = aws_route53_zone.site.zone_id
  name    = "WWW.example.org."
  type    = "CNAME"
  ttl     = 300
  records = ["host.example.net"]
}
