provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

locals {
  hosts = ["api", "www"]
}

resource "aws_route53_record" "host" {
  count           = length(local.hosts)
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = local.hosts[count.index]
  type            = "A"
  ttl             = 300
  records         = ["192.0.2.${count.index + 1}"]
  allow_overwrite = true
}

resource "aws_route53_record" "old" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "old"
  type    = "CNAME"
  ttl     = 300
  records = [aws_route53_record.older.fqdn]
}

resource "aws_route53_record" "older" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "older"
  type    = "CNAME"
  ttl     = 300
  records = [aws_route53_record.host[1].fqdn]
}
