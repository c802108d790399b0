provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

module "hosts" {
  source   = "./modules/host"
  for_each = toset(["www", "api"])
  name     = each.key
  zone_id  = data.aws_route53_zone.main.zone_id
}

moved {
  from = module.web
  to   = module.hosts["api"]
}

moved {
  from = module.api
  to   = module.hosts["www"]
}
