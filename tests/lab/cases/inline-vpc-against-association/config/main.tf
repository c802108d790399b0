provider "aws" {
  region = "us-east-1"
}

resource "aws_route53_zone" "internal" {
  name = "example.com"
  vpc {
    vpc_id = "vpc-0a1"
  }
}

resource "aws_route53_zone_association" "shared" {
  zone_id = aws_route53_zone.internal.zone_id
  vpc_id  = "vpc-0b2"
}
