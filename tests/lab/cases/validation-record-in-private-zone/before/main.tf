provider "aws" {
  region = "us-east-1"
}

resource "aws_route53_zone" "internal" {
  name = "example.com"
  vpc {
    vpc_id = "vpc-0a1"
  }
}
