provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "eu" {
  zone_id        = data.aws_route53_zone.main.zone_id
  name           = "app"
  type           = "A"
  ttl            = 300
  records        = ["192.0.2.1"]
  set_identifier = "eu"
  weighted_routing_policy {
    weight = 50
  }
}

resource "aws_route53_record" "us" {
  zone_id        = data.aws_route53_zone.main.zone_id
  name           = "app"
  type           = "A"
  ttl            = 300
  records        = ["192.0.2.1"]
  set_identifier = "us"
  weighted_routing_policy {
    weight = 50
  }
}
