provider "aws" {
  region = "us-east-1"
}

resource "aws_route53_zone" "plain" {
  name          = "new-plain.example.org"
  force_destroy = true
}

resource "aws_route53_zone" "creates_first" {
  name          = "new-first.example.org"
  force_destroy = true
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_zone" "unforced" {
  name = "new-unforced.example.org"
}
