terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "tags" {}

resource "aws_cloudfront_distribution" "this" {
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
  tags = merge(var.tags, { Name = "cdn" })
}
