provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

module "site" {
  source   = "./modules/site"
  for_each = { shop = "shop.example.com" }
  domain   = each.value
  zone_id  = data.aws_route53_zone.main.zone_id
}
