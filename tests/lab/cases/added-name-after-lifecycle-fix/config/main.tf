provider "aws" {
  region = "us-east-1"
}

provider "aws" {
  alias  = "eu"
  region = "eu-west-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

locals {
  names = ["shop.example.com", "*.shop.example.com", "blog.example.com"]
}

resource "aws_acm_certificate" "regional" {
  provider                  = aws.eu
  domain_name               = "*.dev.example.com"
  subject_alternative_names = local.names
  validation_method         = "DNS"
}

resource "aws_route53_record" "proof" {
  for_each = {
    for option in aws_acm_certificate.regional.domain_validation_options : option.domain_name => option
  }
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = each.value.resource_record_name
  type            = each.value.resource_record_type
  records         = [each.value.resource_record_value]
  ttl             = 60
  allow_overwrite = true
}

resource "aws_acm_certificate_validation" "regional" {
  provider                = aws.eu
  certificate_arn         = aws_acm_certificate.regional.arn
  validation_record_fqdns = [for record in aws_route53_record.proof : record.fqdn]
}

resource "aws_acm_certificate" "cdn" {
  domain_name               = "*.dev.example.com"
  subject_alternative_names = local.names
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_acm_certificate_validation" "cdn" {
  certificate_arn         = aws_acm_certificate.cdn.arn
  validation_record_fqdns = [for record in aws_route53_record.proof : record.fqdn]
}
