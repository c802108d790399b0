resource "aws_cloudfront_distribution" "site" {
  origin {
    origin_id   = "assets"
    domain_name = "example-assets.s3.amazonaws.com"
  }
}
