provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_acm_certificate" "site" {
  domain_name = "site.example.com"
  subject_alternative_names = ["b.example.com", "c.example.com", "a.example.com"]
  validation_method = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "proof_0" {
  zone_id = "${data.aws_route53_zone.main.zone_id}"
  name = "${aws_acm_certificate.site.domain_validation_options.0.resource_record_name}"
  type = "${aws_acm_certificate.site.domain_validation_options.0.resource_record_type}"
  records = ["${aws_acm_certificate.site.domain_validation_options.0.resource_record_value}"]
  ttl = 60
}

resource "aws_route53_record" "proof_1" {
  zone_id = "${data.aws_route53_zone.main.zone_id}"
  name = "${aws_acm_certificate.site.domain_validation_options.1.resource_record_name}"
  type = "${aws_acm_certificate.site.domain_validation_options.1.resource_record_type}"
  records = ["${aws_acm_certificate.site.domain_validation_options.1.resource_record_value}"]
  ttl = 60
}

resource "aws_route53_record" "proof_2" {
  zone_id = "${data.aws_route53_zone.main.zone_id}"
  name = "${aws_acm_certificate.site.domain_validation_options.2.resource_record_name}"
  type = "${aws_acm_certificate.site.domain_validation_options.2.resource_record_type}"
  records = ["${aws_acm_certificate.site.domain_validation_options.2.resource_record_value}"]
  ttl = 60
}

resource "aws_route53_record" "proof_3" {
  zone_id = "${data.aws_route53_zone.main.zone_id}"
  name = "${aws_acm_certificate.site.domain_validation_options.3.resource_record_name}"
  type = "${aws_acm_certificate.site.domain_validation_options.3.resource_record_type}"
  records = ["${aws_acm_certificate.site.domain_validation_options.3.resource_record_value}"]
  ttl = 60
}
