variable "url" {}

resource "terraform_data" "release" {
  input = var.url
  lifecycle {
    create_before_destroy = true
  }
}
