provider "aws" {
  region = "us-east-1"
}

resource "aws_acm_certificate" "site" {
  domain_name               = "www.example.com"
  subject_alternative_names = ["App.example.com"]
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}
