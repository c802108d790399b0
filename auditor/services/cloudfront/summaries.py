"""Take a distribution's configuration from the listing, where its state shows that nothing has changed."""

import re
from collections.abc import Mapping
from typing import Any

from auditor.model.attributes import Attributes, blocks, text
from auditor.model.diff import differs
from auditor.services.cloudfront.distribution import distribution_from_api, distribution_from_terraform

_PLAIN_OBJECT = re.compile(r"[\w.-][\w./-]{0,254}|", re.ASCII)


def config_from_summary(summary: Mapping[str, Any], stored: Attributes) -> dict[str, Any] | None:
    """None unless the two agree in every way, so that a difference is only ever found by asking for it.

    An equal ETag says that the distribution is as the state last read it, and so vouches for what a summary
    lacks. But a refused update leaves its values in the state beside the old ETag.
    """
    if not summary_can_do(stored) or summary.get("ETag") != stored["etag"]:
        return None
    config = {**summary, "DefaultRootObject": text(stored, "default_root_object")}
    if differs(distribution_from_terraform(stored), distribution_from_api(config)):
        return None
    return config


def summary_can_do(stored: Attributes) -> bool:
    """False if the configuration must be asked for, whatever the listing says."""
    return bool(text(stored, "etag")) and not _may_be_unsent(stored)


def _may_be_unsent(stored: Attributes) -> bool:
    """Whether it holds something that a summary lacks, and that CloudFront could have refused."""
    return bool(
        blocks(stored, "logging_config")
        or blocks(stored, "cache_tag_config")
        or text(stored, "continuous_deployment_policy_id")
        or not _PLAIN_OBJECT.fullmatch(text(stored, "default_root_object"))
    )
