provider "aws" {
  region = "us-east-1"
}

resource "aws_route53_zone" "site" {
  name    = "example.org"
  comment = "shop"
}

resource "aws_route53_health_check" "deleted" {
  type              = "HTTPS"
  fqdn              = "deleted.example.net"
  port              = 443
  resource_path     = "/health"
  failure_threshold = 3
  request_interval  = 30
}

resource "aws_route53_health_check" "tagged" {
  type              = "HTTPS"
  fqdn              = "tagged.example.net"
  port              = 443
  resource_path     = "/health"
  failure_threshold = 3
  request_interval  = 30
}

resource "aws_route53_health_check" "untouched" {
  type              = "HTTPS"
  fqdn              = "untouched.example.net"
  port              = 443
  resource_path     = "/health"
  failure_threshold = 3
  request_interval  = 30
}

resource "aws_route53_zone" "tagged" {
  name = "example.net"
  tags = { Team = "web" }
}
