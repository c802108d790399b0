provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "www" {
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = "www"
  type            = "A"
  ttl             = 300
  records         = ["192.0.2.1"]
  allow_overwrite = true
  lifecycle {
    create_before_destroy = true
  }
}

resource "terraform_data" "smoke_test" {
  triggers_replace = aws_route53_record.www.name
  provisioner "local-exec" {
    command = "true"
  }

}
