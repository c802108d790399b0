module "s056" {
  source = "./s056"
  providers = { aws = aws, aws.eu = aws.eu }
}
