"""Which load balancers exist, by their DNS names."""

import re

from auditor.aws.operations import MARKER, Probe, scan_read
from auditor.model.names import canonical_name
from auditor.services.listing import Listing

# Network load balancers have the region after `elb`, and the other kinds before it.
_REGION = r"[a-z]+(?:-[a-z]+)+-\d+"
_NAME = re.compile(rf"([^.]+\.(?:({_REGION})\.elb|elb\.({_REGION}))\.amazonaws\.com(?:\.cn)?)\Z")


def _listing(service: str, member: str) -> Listing:
    operation = scan_read(
        service,
        "DescribeLoadBalancers",
        member,
        MARKER,
        probe=Probe({"PageSize": 1}),
        optional=True,
        action="elasticloadbalancing:DescribeLoadBalancers",
        serves="route53",
    )
    return Listing(
        f"{service}-load-balancers",
        operation,
        items=lambda page: [{"DNSName": item.get("DNSName", "")} for item in page[member]],
        identify=lambda item: canonical_name(item["DNSName"]),
    )


_CURRENT = _listing("elbv2", "LoadBalancers")
_CLASSIC = _listing("elb", "LoadBalancerDescriptions")


def load_balancer_name(name: str) -> str | None:
    """A load balancer's own DNS name, without `dualstack.` or an availability zone in front of it."""
    found = _NAME.search(name) if ".elb." in name else None
    return found[1] if found else None


def listings_for(name: str) -> list[Listing]:
    """The listings that would hold the load balancer of this DNS name, the likeliest first."""
    found = _NAME.search(name)
    if found is None:
        return []
    if found[3]:
        return [_CURRENT.in_region(found[3])]
    return [_CURRENT.in_region(found[2]), _CLASSIC.in_region(found[2])]
