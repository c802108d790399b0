"""The addresses that rules cite."""


def route53_api(page: str) -> str:
    return f"https://docs.aws.amazon.com/Route53/latest/APIReference/API_{page}.html"


def route53_guide(page: str) -> str:
    return f"https://docs.aws.amazon.com/Route53/latest/DeveloperGuide/{page}.html"


def acm_api(page: str) -> str:
    return f"https://docs.aws.amazon.com/acm/latest/APIReference/API_{page}.html"


def acm_guide(page: str) -> str:
    return f"https://docs.aws.amazon.com/acm/latest/userguide/{page}.html"


def provider_issue(number: int) -> str:
    return f"https://github.com/hashicorp/terraform-provider-aws/issues/{number}"


def provider_source(path: str) -> str:
    return f"https://github.com/hashicorp/terraform-provider-aws/blob/main/internal/service/{path}"


def measured(rule: str) -> str:
    """A refusal that cdk-preflight has recorded from real AWS, with the error's text."""
    return f"https://github.com/badmintoncryer/cdk-preflight/tree/main/rules/route53/pf-route53-{rule}"
