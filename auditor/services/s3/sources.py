"""Where S3's rules are written down."""


def api(page: str) -> str:
    return f"https://docs.aws.amazon.com/AmazonS3/latest/API/API_{page}.html"


def guide(page: str) -> str:
    return f"https://docs.aws.amazon.com/AmazonS3/latest/userguide/{page}.html"
