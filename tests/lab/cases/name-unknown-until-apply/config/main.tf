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

resource "terraform_data" "preview" {
  input = "preview"
}

resource "aws_acm_certificate" "site" {
  domain_name               = "www.example.com"
  subject_alternative_names = ["${terraform_data.preview.output}.example.com"]
  validation_method         = "DNS"
}
