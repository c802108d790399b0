provider "aws" {
  region = "us-east-1"
}

locals {
  stamped = false
}

resource "terraform_data" "created" {
  input = timestamp()
  lifecycle {
    ignore_changes = [input]
  }
}

resource "aws_cloudfront_distribution" "site" {
  enabled             = true
  wait_for_deployment = false
  origin {
    origin_id   = "assets"
    domain_name = "example-assets.s3.amazonaws.com"
  }
  default_cache_behavior {
    target_origin_id       = "assets"
    allowed_methods        = ["GET", "HEAD"]
    cached_methods         = ["GET", "HEAD"]
    viewer_protocol_policy = "redirect-to-https"
    cache_policy_id        = "658327ea-f89d-4fab-a63d-7e88639e58f6"
  }
  restrictions {
    geo_restriction {
      restriction_type = "none"
    }
  }
  viewer_certificate {
    cloudfront_default_certificate = true
  }
  comment = local.stamped ? timestamp() : "since ${terraform_data.created.output}"
  tags    = { Team = "web", Created = timestamp() }
  lifecycle {
    ignore_changes = [tags["Created"]]
  }
}
