"""Where CloudFront's rules are written down."""


def api(page: str) -> str:
    return f"https://docs.aws.amazon.com/cloudfront/latest/APIReference/API_{page}.html"


def guide(page: str) -> str:
    return f"https://docs.aws.amazon.com/AmazonCloudFront/latest/DeveloperGuide/{page}.html"


def trial(name: str) -> str:
    """A rule of cdk-preflight, which records what AWS answered to a deployment that broke it."""
    return f"https://github.com/badmintoncryer/cdk-preflight/tree/main/rules/cloudfront/pf-cloudfront-{name}"
