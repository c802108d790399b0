provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

module "dns" {
  source  = "./dns"
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "www"
}

locals {
  url = "https://${module.dns.fqdn}"
}

module "app" {
  source = "./app"
  url    = local.url
}
