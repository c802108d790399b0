provider "aws" {
  region = "us-east-1"
}

resource "aws_acm_certificate" "site" {
  domain_name               = "site.example.com"
  subject_alternative_names = ["a.example.com", "b.example.com", "c.example.com"]
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}
