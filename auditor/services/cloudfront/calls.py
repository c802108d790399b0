"""The CloudFront calls, each giving plain JSON in which origin headers' values are only digests."""

from typing import Any

import msgspec

from auditor.aws.errors import AwsError
from auditor.aws.gateway import Aws
from auditor.model.presence import ABSENT, Reading
from auditor.model.secret import digest
from auditor.services.cloudfront.distribution import DISTRIBUTION


def list_distributions(aws: Aws, account: str) -> list[Any]:
    pages = aws.pages(account, "cloudfront", "ListDistributions")
    return [_kept(aws, item) for page in pages for item in page["DistributionList"].get("Items", [])]


def get_config(aws: Aws, account: str, distribution_id: str) -> Reading[Any]:
    try:
        reply = aws.call(account, "cloudfront", "GetDistributionConfig", Id=distribution_id)
    except AwsError as error:
        if error.code == "NoSuchDistribution":
            return ABSENT
        raise
    return _kept(aws, {**reply["DistributionConfig"], "ETag": reply.get("ETag")})


def list_tags(aws: Aws, account: str, arn: str) -> Reading[Any]:
    try:
        return aws.call(account, "cloudfront", "ListTagsForResource", Resource=arn)["Tags"].get("Items", [])
    except AwsError as error:
        if error.code in ("NoSuchResource", "NoSuchDistribution"):
            return ABSENT
        raise


def _kept(aws: Aws, config: dict[str, Any]) -> Any:
    """A configuration or a summary, without its secrets."""
    for origin in config.get("Origins", {}).get("Items", []):
        for header in origin.get("CustomHeaders", {}).get("Items", []):
            header["HeaderValue"] = digest(header.get("HeaderValue", ""))
    return msgspec.to_builtins(aws.marked(config, DISTRIBUTION, "cloudfront", "DistributionConfig"))
