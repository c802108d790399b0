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
