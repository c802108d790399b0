provider "aws" {
  region = "us-east-1"
}

provider "aws" {
  alias  = "tagged"
  region = "us-east-1"
  default_tags {
    tags = local.tags
  }
}

locals {
  tags = { Team = "web" }
}

module "tagged" {
  source    = "./modules/cdn"
  providers = { aws = aws.tagged }
  tags      = local.tags
}

module "plain" {
  source = "./modules/cdn"
  tags   = local.tags
}
