provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_record" "app" {
  zone_id = data.aws_route53_zone.main.zone_id
  name    = "app"
  type    = "A"
  alias {
    name                   = "*.vpce-0a1-abcd.s3.us-east-1.vpce.amazonaws.com"
    zone_id                = "Z7HUB22UULQXV"
    evaluate_target_health = false
  }
}
