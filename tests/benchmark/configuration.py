"""50,000 lines of configuration, a tenth of them certificates, records and distributions."""

LINES = 50_000

SHARED = """
variable "domain" { default = "example.com" }
variable "origins" {
  type    = map(object({ path = optional(string, ""), headers = optional(map(string), {}) }))
  default = { assets = {}, api = { path = "/v1", headers = { stage = "live" } } }
}
locals { tags = { Team = "web", Stage = "live" } }
"""
AUDITED = """
resource "aws_acm_certificate" "site_@" {
  domain_name               = "site-@.${var.domain}"
  subject_alternative_names = [for name in ["www", "api"] : "${name}.site-@.${var.domain}"]
  tags                      = merge(local.tags, { Name = format("site-%03d", @) })
}
resource "aws_route53_record" "proof_@" {
  for_each = { for option in aws_acm_certificate.site_@.options : option.name => option }
  name     = trimsuffix(each.key, ".")
  records  = [each.value.value]
  ttl      = try(each.value.ttl, 60)
}
resource "aws_cloudfront_distribution" "site_@" {
  aliases = distinct(concat(["site-@.${var.domain}"], ["www.site-@.${var.domain}"]))
  dynamic "origin" {
    for_each = var.origins
    content {
      origin_id   = origin.key
      origin_path = origin.value.path != "" ? origin.value.path : null
      dynamic "custom_header" {
        for_each = origin.value.headers
        content { name = upper(custom_header.key) }
      }
    }
  }
  viewer_certificate { acm_certificate_arn = aws_acm_certificate.site_@.arn }
}
"""
OTHER = """
resource "other_service" "app_@" {
  count = var.domain == "" ? 0 : 2
  name  = "app-@-${count.index}"
  tags  = merge(local.tags, { Name = "app-@" })
  rule {
    ports = [80, 443]
  }
}
"""


def write_estate(folder):
    (folder / "shared.tf").write_text(SHARED)
    for name, text, lines in (("audited", AUDITED, LINES // 10), ("other", OTHER, LINES - LINES // 10)):
        copies = [text.replace("@", str(n)) for n in range(-(-lines // text.count("\n")))]
        for start in range(0, len(copies), 50):
            (folder / f"{name}_{start}.tf").write_text("".join(copies[start : start + 50]))
