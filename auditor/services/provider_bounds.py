"""A state does not name its provider's version, but the attributes that it holds and lacks bound it."""

from collections import defaultdict

from auditor.model.versions import Version, VersionRange
from auditor.terraform.state import State

_SOURCE = "the state's attributes"

# For each attribute: no release before the first has it, and every release from the second on does.
_TAGS_ALL = (3, 38, 0), (3, 38, 0)
_TIMEOUTS = (5, 91, 0), (5, 91, 0)
_ADDED: dict[str, dict[str, tuple[Version, Version]]] = {
    "aws_route53_record": {
        "cidr_routing_policy": ((4, 55, 0), (4, 67, 0)),  # the exact release is not confirmed
        "geoproximity_routing_policy": ((5, 37, 0), (5, 37, 0)),
        "timeouts": _TIMEOUTS,
    },
    "aws_route53_zone": {
        "tags_all": _TAGS_ALL,
        "primary_name_server": ((4, 36, 0), (4, 36, 0)),
        "timeouts": _TIMEOUTS,
    },
    "aws_route53_health_check": {"tags_all": _TAGS_ALL, "triggers": ((5, 84, 0), (5, 85, 0))},
    "aws_route53_records_exclusive": {"zone_id": ((5, 91, 0), (5, 91, 0))},
    "aws_acm_certificate_validation": {"region": ((6, 0, 0), (6, 0, 0))},
    "aws_acm_certificate": {
        "tags_all": _TAGS_ALL,
        "validation_option": ((4, 12, 0), (4, 12, 0)),
        "region": ((6, 0, 0), (6, 0, 0)),
    },
    "aws_cloudfront_distribution": {"tags_all": _TAGS_ALL, "staging": ((5, 12, 0), (5, 12, 0))},
    "aws_s3_bucket": {
        "tags_all": _TAGS_ALL,
        "object_lock_enabled": ((3, 75, 0), (4, 5, 0)),  # a backport, which 4.0 to 4.4 lack
        "timeouts": ((4, 25, 0), (4, 25, 0)),
        "bucket_region": ((6, 0, 0), (6, 0, 0)),
    },
}


def provider_bounds(state: State) -> VersionRange:
    if state.format < 4:  # provider 3 needs Terraform 0.12, and a flat state leaves out what is null
        return VersionRange(below=(3, 0, 0), source=_SOURCE)
    held = _attributes_by_type(state)
    signs = [(name in held[kind], *releases) for kind in held for name, releases in _ADDED[kind].items()]
    low = max((first for present, first, _ in signs if present), default=(0, 0, 0))
    # What a targeted apply did not refresh is still in an older provider's shape, and bounds nothing.
    below = min((always for present, _, always in signs if not present and always > low), default=None)
    return VersionRange(low, below, _SOURCE)


def _attributes_by_type(state: State) -> dict[str, set[str]]:
    held: dict[str, set[str]] = defaultdict(set)
    for item in state.current.values():
        if item.managed and item.type in _ADDED and item.attributes:
            held[item.type].update(item.attributes)
    return held
