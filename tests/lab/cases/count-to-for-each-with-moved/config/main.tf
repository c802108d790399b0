provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "host" {
  for_each        = { api = "192.0.2.1", www = "192.0.2.2" }
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = each.key
  type            = "A"
  ttl             = 300
  records         = [each.value]
  allow_overwrite = true
}

moved {
  from = aws_route53_record.host[0]
  to   = aws_route53_record.host["api"]
}

moved {
  from = aws_route53_record.host[1]
  to   = aws_route53_record.host["www"]
}
