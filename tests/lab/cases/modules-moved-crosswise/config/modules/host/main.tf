variable "name" {}

variable "zone_id" {}

resource "aws_route53_record" "this" {
  zone_id         = var.zone_id
  name            = var.name
  type            = "A"
  ttl             = 300
  records         = ["192.0.2.1"]
  allow_overwrite = true
  lifecycle {
    create_before_destroy = true
  }
}
