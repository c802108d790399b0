provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "keep" {
  zone_id = data.aws_route53_zone.main.zone_id
  name = "keep"
  type = "A"
  ttl = 300
  records = ["192.0.2.1"]
}

resource "aws_acm_certificate" "site" {
  domain_name = "site.example.com"
  subject_alternative_names = ["*.site.example.com"]
  validation_method = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "site_proof" {
  for_each = {
    for option in aws_acm_certificate.site.domain_validation_options : option.domain_name => option
    if !contains([for other in aws_acm_certificate.site.domain_validation_options : "*.${other.domain_name}"], option.domain_name)
  }
  zone_id = data.aws_route53_zone.main.zone_id
  name = each.value.resource_record_name
  type = each.value.resource_record_type
  records = [each.value.resource_record_value]
  ttl = 60
}

resource "aws_acm_certificate_validation" "site" {
  certificate_arn = aws_acm_certificate.site.arn
  validation_record_fqdns = [for record in aws_route53_record.site_proof : record.fqdn]
}
