"""Which program made a call, from its user agent."""

import re

TERRAFORM, CONSOLE, CLI, SDK, SERVICE = "terraform", "console", "cli", "sdk", "aws-service"

# These embed the Terraform provider or an SDK, whose names then follow their own.
_PROGRAMS = re.compile(
    r"\b(pulumi|crossplane|upjet|external-?dns|cert-manager|octodns|ansible)", re.IGNORECASE
)
_TERRAFORM = re.compile(r"\b(OpenTofu|Terraform)/v?([\w.+-]+)", re.IGNORECASE)
_PROVIDER = re.compile(r"terraform-provider-aws/v?([\w.+-]+)")
_CLI = re.compile(r"\baws-cli/([\w.]+)")
_CONSOLE = re.compile(r"console\.(aws\.)?amazon|^Mozilla/|^AWS Internal|signin\.amazonaws")
_PRODUCT = re.compile(r"([\w.-]+)/v?([\w.+-]+)")


def client_of(agent: str, from_console: bool, service: str | None) -> tuple[str, str]:
    """Its kind, and its name with versions."""
    if program := _PROGRAMS.search(agent):
        return SDK, program[1]
    terraform, provider = _TERRAFORM.search(agent), _PROVIDER.search(agent)
    if terraform or provider:
        name = f"{terraform[1]} {terraform[2]}" if terraform else "Terraform"
        return TERRAFORM, f"{name}, AWS provider {provider[1]}" if provider else name
    if cli := _CLI.search(agent):
        return CLI, f"the AWS CLI {cli[1]}"
    if service and service.endswith(".amazonaws.com"):
        return SERVICE, service
    product = _PRODUCT.search(agent)
    if _CONSOLE.search(agent) or (from_console and not product):
        return CONSOLE, "the AWS console"
    return SDK, f"{product[1]} {product[2]}" if product else agent[:60] or "an unknown program"
