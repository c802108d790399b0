provider "aws" {
  region = "us-east-1"
}

provider "aws" {
  alias  = "eu"
  region = "eu-west-1"
}

module "zone" {
  source = "./modules/zone"
  name   = "example.com"
}

module "certificate" {
  source    = "./modules/certificate"
  providers = { aws = aws.eu }
  domain    = "www.example.com"
  names     = var.names
}

module "proof" {
  source  = "./modules/proof"
  zone_id = module.zone.id
  options = module.certificate.options
}

variable "names" {}
