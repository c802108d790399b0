provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_health_check" "origin" {
  type              = "HTTP"
  fqdn              = "origin.example.net"
  port              = 80
  resource_path     = "/"
  failure_threshold = 3
  request_interval  = 30
}

resource "aws_route53_zone" "team" {
  name = "team.example.com"
}

resource "aws_route53_record" "app" {
  zone_id = aws_route53_zone.team.zone_id
  name    = "app"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}
