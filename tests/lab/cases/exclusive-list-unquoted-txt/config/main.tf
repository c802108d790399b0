provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_records_exclusive" "main" {
  zone_id = data.aws_route53_zone.main.zone_id
  resource_record_set {
    name = "www.example.com"
    type = "A"
    ttl  = 300
    resource_records {
      value = "192.0.2.1"
    }
  }
  resource_record_set {
    name = "example.com"
    type = "TXT"
    ttl  = 300
    resource_records {
      value = "v=spf1 -all"
    }
  }
}
