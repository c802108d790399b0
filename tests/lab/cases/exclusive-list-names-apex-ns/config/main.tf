provider "aws" {
  region = "us-east-1"
}

data "aws_route53_zone" "main" {
  name = "example.com"
}

resource "aws_route53_records_exclusive" "main" {
  zone_id = data.aws_route53_zone.main.zone_id
  resource_record_set {
    name = "example.com"
    type = "NS"
    ttl  = 172800
    dynamic "resource_records" {
      for_each = data.aws_route53_zone.main.name_servers
      content {
        value = "${resource_records.value}."
      }
    }
  }
  resource_record_set {
    name = "www.example.com"
    type = "A"
    ttl  = 300
    resource_records {
      value = "192.0.2.1"
    }
  }
}
