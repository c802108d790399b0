provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "host" {
  count = 4

  zone_id = data.aws_route53_zone.main.zone_id
  name    = "host-${count.index + 1}-a"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]

  allow_overwrite = true
}
