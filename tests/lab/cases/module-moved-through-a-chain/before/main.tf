provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

module "web" {
  source  = "./modules/host"
  name    = "www"
  zone_id = data.aws_route53_zone.main.zone_id
}

resource "aws_route53_record" "api" {
  zone_id         = data.aws_route53_zone.main.zone_id
  name            = "api"
  type            = "A"
  ttl             = 300
  records         = ["192.0.2.1"]
  allow_overwrite = true
}
