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

module "api" {
  source  = "./modules/host"
  name    = "api"
  zone_id = data.aws_route53_zone.main.zone_id
}
