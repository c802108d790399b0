provider "registry.terraform.io/hashicorp/aws" {
  version = "5.52.0"
}
