variable "zone_id" {}

variable "options" {}

resource "aws_route53_record" "this_proof" {
  for_each = {
    for option in var.options : option.domain_name => option
  }
  zone_id         = var.zone_id
  name            = each.value.resource_record_name
  type            = each.value.resource_record_type
  records         = [each.value.resource_record_value]
  ttl             = 60
  allow_overwrite = true
  lifecycle {
    create_before_destroy = true
  }
}
