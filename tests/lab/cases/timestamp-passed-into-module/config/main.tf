provider "aws" {
  region = "us-east-1"
}

locals {
  tags = { Applied = formatdate("YYYY-MM-DD hh:mm:ss", timestamp()) }
}

module "cdn" {
  source = "./modules/cdn"
  tags   = local.tags
}
