variable "name" {}

data "aws_route53_zone" "main" {
  name = var.name
}

output "id" {
  value = data.aws_route53_zone.main.zone_id
}
