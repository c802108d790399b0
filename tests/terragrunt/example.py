"""A repository that uses each part of Terragrunt that tfaudit reads."""

import json

ENVIRONMENT = {"STAGE": "blue"}
OUTPUTS = {"zone_id": "Z1", "names": ["a", "b"]}
UNITS = ("live/prod/dns", "live/prod/web", "live/prod/deep", "legacy/one/two")

FILES = {
    "modules/site/main.tf": 'variable "env" {}\n',
    "live/common.yaml": "owner: platform\n",
    "live/extra.tfvars": 'size = 3\ntags = { a = "b" }\n',
    "live/prod/env.hcl": """
locals {
  env      = basename(get_terragrunt_dir())
  original = basename(get_original_terragrunt_dir())
  relative = path_relative_to_include()
}
inputs = { from_env = true }
""",
    "live/root.hcl": """
locals {
  env    = read_terragrunt_config(find_in_parent_folders("env.hcl"))
  absent = read_terragrunt_config("absent.hcl", { locals = { x = "fallback" } })
  owner  = yamldecode(file("common.yaml")).owner
}
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_repo_root()}/states/${path_relative_to_include()}/terraform.tfstate" }
}
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = <<-END
    locals {
      owner = "${local.owner}"
      tags  = ${jsonencode({ env = local.env.locals.env })}
    }
  END
}
inputs = merge(local.env.locals, local.env.inputs, {
  absent     = local.absent.locals.x
  overridden = "root"
  nested     = { kept = 1, flag = true, list = ["root"], text = "root" }
  paths = [
    path_relative_to_include(), path_relative_from_include(), get_parent_terragrunt_dir(),
    get_terragrunt_dir(), get_path_from_repo_root(), get_path_to_repo_root(),
    find_in_parent_folders("absent.hcl", "none"),
  ]
})
""",
    "live/site.hcl": """
locals {
  source = "${get_repo_root()}/modules//site"
}
dependency "dns" {
  config_path                             = "../dns"
  mock_outputs                            = { zone_id = "mock" }
  mock_outputs_allowed_terraform_commands = ["validate"]
}
inputs = {
  overridden = "site"
  zone_id    = dependency.dns.outputs.zone_id
}
""",
    "live/prod/dns/terragrunt.hcl": """
include {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}
inputs = {
  owner  = include.locals.owner
  vars   = jsondecode(read_tfvars_file("../../extra.tfvars"))
  stage  = [get_env("STAGE"), get_env("UNSET", "default")]
  nested = { own = 1 }
}
""",
    "live/prod/dns/main.tf": "",
    "states/prod/dns/terraform.tfstate": json.dumps(
        {
            "version": 4,
            "terraform_version": "1.5.7",
            "serial": 1,
            "lineage": "dns",
            "resources": [],
            "outputs": {
                "zone_id": {"value": OUTPUTS["zone_id"], "type": "string"},
                "names": {"value": OUTPUTS["names"], "type": ["list", "string"]},
            },
        }
    ),
    "live/prod/web/note.txt": "of the unit",
    "live/prod/web/terragrunt.hcl": """
include "root" {
  path = find_in_parent_folders("root.hcl")
}
include "site" {
  path   = "../../site.hcl"
  expose = true
}
feature "cdn" {
  default = true
}
terraform {
  source = include.site.locals.source
}
generate "off" {
  path      = "off.tf"
  if_exists = "overwrite"
  disable   = true
  contents  = "not HCL"
}
inputs = {
  names    = [for name in dependency.dns.outputs.names : upper(name)]
  missing  = try(dependency.dns.outputs.other, "none")
  labelled = path_relative_to_include("root")
  note     = file("note.txt")
  cdn      = feature.cdn.value
  newer    = constraint_check("1.2.3", ">= 1.2, < 2")
}
""",
    "live/prod/deep/terragrunt.hcl": """
include "root" {
  path           = find_in_parent_folders("root.hcl")
  merge_strategy = "deep"
}
include "site" {
  path           = find_in_parent_folders("site.hcl")
  merge_strategy = "no_merge"
}
terraform {
  source = "../../../modules/site"
}
inputs = {
  nested = { own = 2, flag = false, list = ["unit"], text = "" }
}
""",
    "legacy/shared.hcl": """
remote_state {
  backend = "local"
  config  = { path = "${basename(get_original_terragrunt_dir())}.tfstate" }
}
""",
    "legacy/terragrunt.hcl": """
locals {
  shared = read_terragrunt_config("${get_parent_terragrunt_dir()}/shared.hcl")
}
remote_state = local.shared.remote_state
generate = {
  versions = { path = "versions.tf", if_exists = "skip", contents = "# ${path_relative_to_include()}" }
}
terraform {
  source = "${path_relative_from_include()}/../modules//site"
}
""",
    "legacy/one/two/terragrunt.hcl": """
include {
  path = find_in_parent_folders()
}
inputs = { env = "legacy" }
""",
}
