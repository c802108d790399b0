provider "aws" {
  region = "us-east-1"
}

resource "terraform_data" "release" {
  input = timestamp()
}

module "dns" {
  source = "./dns"
  depends_on = [terraform_data.release]
}
