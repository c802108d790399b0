provider "aws" {
  region = "us-east-1"
}

resource "aws_route53_zone" "site" {
  name = "Example.ORG"
}
