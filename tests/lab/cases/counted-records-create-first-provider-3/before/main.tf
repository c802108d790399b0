provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

locals {
  names = ["www.example.com"]
}

resource "aws_acm_certificate" "site" {
  domain_name               = local.names[0]
  subject_alternative_names = slice(local.names, 1, length(local.names))
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "proof" {
  count           = length(local.names)
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = element(tolist(aws_acm_certificate.site.domain_validation_options), count.index).resource_record_name
  type            = element(tolist(aws_acm_certificate.site.domain_validation_options), count.index).resource_record_type
  records         = [element(tolist(aws_acm_certificate.site.domain_validation_options), count.index).resource_record_value]
  ttl             = 60
  allow_overwrite = true
  lifecycle {
    create_before_destroy = true
  }
}
