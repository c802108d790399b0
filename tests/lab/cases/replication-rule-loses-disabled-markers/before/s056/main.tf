terraform {
  required_providers {
    aws = { "source" = "hashicorp/aws", "configuration_aliases" = [aws.eu] }
  }
}

module "part" {
  source = "./child"
  providers = { aws = aws, aws.eu = aws.eu }
}

