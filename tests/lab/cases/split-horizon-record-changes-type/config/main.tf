provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name         = "example.com"
  private_zone = false
}

resource "aws_route53_record" "public" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "app"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}

resource "aws_route53_zone" "private" {
  name = "example.com"
  vpc {
    vpc_id = "vpc-0123456789abcdef0"
  }
}

resource "aws_route53_record" "private" {
  zone_id = aws_route53_zone.private.zone_id
  name    = "app"
  type    = "CNAME"
  ttl     = 300
  records = ["app.example.net"]
}
