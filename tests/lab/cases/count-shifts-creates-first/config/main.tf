provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

locals {
  hosts = ["b", "c"]
}

resource "aws_route53_record" "host" {
  count           = length(local.hosts)
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = local.hosts[count.index]
  type            = "A"
  ttl             = 300
  records         = ["192.0.2.1"]
  allow_overwrite = true
  lifecycle {
    create_before_destroy = true
  }
}
