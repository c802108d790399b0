provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "hosts" {
  for_each        = { api = "192.0.2.1", www = "192.0.2.2" }
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = each.key
  type            = "A"
  ttl             = 300
  records         = [each.value]
  allow_overwrite = true
}
