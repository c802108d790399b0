provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

module "certificate" {
  source  = "./modules/certificate"
  domain  = "shop.example.com"
  names   = ["*.shop.example.com", "blog.example.com"]
  zone_id = data.aws_route53_zone.main.zone_id
}
