"""A state does not name its provider's version, but the attributes that it holds and lacks bound it."""

from auditor.terraform.provider_version import Version, VersionRange
from auditor.terraform.state import State

_SOURCE = "the state's attributes"

# The release that added each attribute, from the provider's changelog.
_ADDED: dict[str, dict[str, Version]] = {
    "aws_route53_record": {"cidr_routing_policy": (4, 56, 0), "geoproximity_routing_policy": (5, 38, 0)},
    "aws_route53_zone": {"tags_all": (3, 38, 0), "primary_name_server": (4, 35, 0)},
    "aws_acm_certificate": {"tags_all": (3, 38, 0), "validation_option": (4, 12, 0), "region": (6, 0, 0)},
    "aws_cloudfront_distribution": {"tags_all": (3, 38, 0), "staging": (5, 13, 0)},
    "aws_s3_bucket": {"tags_all": (3, 38, 0), "object_lock_enabled": (3, 75, 0), "bucket_region": (6, 0, 0)},
}


def provider_bounds(state: State) -> VersionRange:
    if state.format < 4:  # provider 3 needs Terraform 0.12, and a flat state leaves out what is null
        return VersionRange(below=(3, 0, 0), source=_SOURCE)
    bounds = VersionRange(source=_SOURCE)
    samples = {item.type: item for item in state.current.values() if item.managed and item.type in _ADDED}
    added = [
        (name in item.attributes, at) for kind, item in samples.items() for name, at in _ADDED[kind].items()
    ]
    for present, version in sorted(added, reverse=True):
        bounds = bounds.narrowed(
            VersionRange(version, None, _SOURCE) if present else VersionRange(below=version, source=_SOURCE)
        )
    return bounds
