variable "domain" {}

variable "zone_id" {}

variable "names" {
  default = []
}

locals {
  domains = distinct([for name in concat([var.domain], var.names) : replace(name, "*.", "")])
  options = distinct([
    for option in aws_acm_certificate.this[0].domain_validation_options :
    merge(tomap(option), { domain_name = replace(option.domain_name, "*.", "") })
  ])
}

resource "aws_acm_certificate" "this" {
  count                     = 1
  domain_name               = var.domain
  subject_alternative_names = var.names
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "proof" {
  count           = length(local.domains)
  zone_id         = var.zone_id
  name            = element(local.options, count.index)["resource_record_name"]
  type            = element(local.options, count.index)["resource_record_type"]
  records         = [element(local.options, count.index)["resource_record_value"]]
  ttl             = 60
  allow_overwrite = true
  depends_on      = [aws_acm_certificate.this]
}

resource "aws_acm_certificate_validation" "this" {
  certificate_arn         = aws_acm_certificate.this[0].arn
  validation_record_fqdns = aws_route53_record.proof[*].fqdn
}

output "arn" {
  value = aws_acm_certificate_validation.this.certificate_arn
}
