terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "domain" {}

variable "names" {}

resource "aws_acm_certificate" "this" {
  domain_name               = var.domain
  subject_alternative_names = var.names
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

output "options" {
  value = aws_acm_certificate.this.domain_validation_options
}
