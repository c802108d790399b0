provider "aws" {
  region = "us-east-1"
}
data "aws_route53_zone" "main" {
  name = "example.com"
}
resource "aws_route53_health_check" "h" {
  fqdn              = "a.example.net"
  port              = 80
  type              = "HTTP"
  resource_path     = "/"
  failure_threshold = 3
  request_interval  = 30
}
resource "aws_route53_record" "r" {
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = "host"
  type            = "CNAME"
  ttl             = 60
  records         = ["a.example.net"]
  set_identifier  = "one"
  health_check_id = aws_route53_health_check.h.id
  failover_routing_policy {
    type = "PRIMARY"
  }
}
