provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.org"
}

resource "aws_route53_record" "mail" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "mail"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}
