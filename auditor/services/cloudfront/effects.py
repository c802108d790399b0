"""What an apply does to distributions, and to the policies and functions that they use."""

from collections.abc import Hashable, Iterator

from auditor.model.attributes import Attributes, blocks, flag, is_set, mentions, text
from auditor.model.keys import DistributionKey, arn_account, arn_region
from auditor.model.names import certificate_covers
from auditor.model.presence import ABSENT
from auditor.services.acm.certificate import ISSUED, PENDING, Certificate
from auditor.services.acm.issuance import certificate_now, certificate_slots, unproven, want_certificate
from auditor.services.cloud import Cloud
from auditor.services.cloudfront.distribution import PRESENTED, Distribution, distribution_from_terraform
from auditor.services.fetch_request import FetchRequest
from auditor.services.simulated import Effects, Footprint, Refusal, RetryWindow, Verb, World
from auditor.terraform.change import Change

PART_TYPES = {
    "aws_cloudfront_cache_policy": "id",
    "aws_cloudfront_origin_request_policy": "id",
    "aws_cloudfront_response_headers_policy": "id",
    "aws_cloudfront_origin_access_control": "id",
    "aws_cloudfront_origin_access_identity": "cloudfront_access_identity_path",
    "aws_cloudfront_key_group": "id",
    "aws_cloudfront_function": "arn",
    "aws_cloudfront_realtime_log_config": "arn",
    "aws_wafv2_web_acl": "arn",
}
"""What AWS will not delete while a distribution uses it, and the attribute that the distribution holds."""

_EVERY_DISTRIBUTION = "distributions"
_CERTIFICATE_REGIONS = ("us-east-1", "cn-northwest-1")


def planned_distribution(attributes: Attributes) -> Distribution:
    values = distribution_from_terraform(attributes, from_config=True)
    return Distribution(
        text(attributes, "id"), text(attributes, "arn"), text(attributes, "domain_name"), values
    )


def presented(attributes: Attributes) -> Distribution:
    """With only its aliases and certificate, which takes a tenth of the time."""
    return Distribution("", "", "", PRESENTED.from_terraform(attributes, from_config=True))


class DistributionEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
        if change.writes:
            before, after = presented(change.before), presented(change.after)
            wants.distribution_list |= bool(after.aliases - before.aliases) or (
                change.creates and bool(after.aliases)
            )
            if _presents_anew(change, before, after):
                want_certificate(after.certificate_arn, cloud, wants)

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        both = [presented(attributes) for attributes in (change.before, change.after) if attributes]
        reads: list[Hashable] = [
            slot for one in both for slot in certificate_slots(one.certificate_arn, cloud)
        ]
        return Footprint(
            [("alias", alias) for one in both for alias in one.aliases], [*reads, _EVERY_DISTRIBUTION]
        )

    def write(self, change: Change, world: World) -> None:
        before, after = planned_distribution(change.before), planned_distribution(change.after)
        key = DistributionKey(after.id)
        _check_arguments(change, key, world)
        if change.creates or after.aliases - before.aliases:
            _check_aliases(key, after, world)
        if _presents_anew(change, before, after):
            _check_certificate(key, after, world)
        world.put(change, Verb.CREATED if change.creates else Verb.UPDATED, key, before, after)

    def destroy(self, change: Change, world: World) -> None:
        if not flag(change.before, "retain_on_delete"):
            before = planned_distribution(change.before)
            world.remove(change, DistributionKey(before.id), before)


class PartEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
        wants.distribution_list |= _part_name(change) != ""

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        return Footprint([_EVERY_DISTRIBUTION] if _part_name(change) else [])

    def destroy(self, change: Change, world: World) -> None:
        for distribution in _distributions(world) if (name := _part_name(change)) else ():
            if mentions(distribution.values, name):
                reason = f"distribution {distribution.id} still uses it at that point"
                fix = (
                    "Take it off the distribution in one apply and remove it in the next. "
                    "For a replacement, give it create_before_destroy."
                )
                raise Refusal(DistributionKey(distribution.id), reason, fix)


def _part_name(change: Change) -> str:
    regional = text(change.before, "scope") == "REGIONAL"
    return text(change.before, PART_TYPES[change.type]) if change.destroys and not regional else ""


def _presents_anew(change: Change, before: Distribution, after: Distribution) -> bool:
    return (
        change.creates
        or after.certificate_arn != before.certificate_arn
        or bool(after.aliases - before.aliases)
    )


def _distributions(world: World) -> Iterator[Distribution]:
    world.looked_at(world.cloud.cloudfront.unread_listing)
    changed = world.changed(DistributionKey)
    yield from (one for one in changed.values() if one is not ABSENT)
    yield from (
        one for one in world.cloud.cloudfront.listed.values() if DistributionKey(one.id) not in changed
    )


def _check_arguments(change: Change, key: DistributionKey, world: World) -> None:
    for name in ("default_cache_behavior", "ordered_cache_behavior"):
        for behavior in blocks(change.after, name):
            if is_set(behavior, "cache_policy_id") and blocks(behavior, "forwarded_values"):
                reason = "a behaviour has both cache_policy_id and forwarded_values"
                raise Refusal(key, reason, "Delete the forwarded_values block; the policy replaces it.", name)
    if web_acl := text(change.after, "web_acl_id"):
        for instance in world.context.instances_of("aws_wafv2_web_acl"):
            if text(instance.attributes, "id") == web_acl:
                reason = "web_acl_id holds the id of a WAFv2 web ACL, which CloudFront takes for WAF Classic"
                raise Refusal(key, reason, f"Use {instance.address}.arn.", "web_acl_id")


def _check_aliases(key: DistributionKey, wanted: Distribution, world: World) -> None:
    for other in _distributions(world) if wanted.aliases else ():
        if other.id != wanted.id and (taken := sorted(wanted.aliases & other.aliases)):
            reason = f"distribution {other.id} holds {', '.join(taken)}, and an alias can be on only one"
            fix = (
                "Take the alias off that distribution in an earlier apply, "
                "or move it with no gap by `aws cloudfront associate-alias`."
            )
            raise Refusal(key, reason, fix, "aliases")


def _check_certificate(key: DistributionKey, wanted: Distribution, world: World) -> None:
    def refusal(reason: str, fix: str, retry_window: RetryWindow = RetryWindow.NONE) -> Refusal:
        return Refusal(key, reason, fix, "viewer_certificate", retry_window=retry_window)

    viewer, arn = wanted.values["viewer_certificate"], wanted.certificate_arn
    if wanted.aliases and isinstance(viewer, dict) and viewer["cloudfront_default_certificate"] is True:
        raise refusal(
            "it has aliases and only CloudFront's default certificate", "Attach an ACM certificate for them."
        )
    if arn_region(arn) not in ("", *_CERTIFICATE_REGIONS):
        fix = "Request the certificate through a provider for us-east-1."
        raise refusal(
            f"its certificate is in {arn_region(arn)}, and CloudFront takes only those in us-east-1", fix
        )
    certificate = certificate_now(world, arn) if arn else None
    if certificate is ABSENT:
        raise refusal(
            f"its certificate does not exist in account {arn_account(arn)}", "Correct acm_certificate_arn."
        )
    if not isinstance(certificate, Certificate):
        return
    if bare := sorted(
        a for a in wanted.aliases if certificate.names and not certificate_covers(certificate.names, a)
    ):
        raise refusal(
            f"{certificate} does not cover {', '.join(bare)}", "Add those names to the certificate."
        )
    if certificate.status not in (ISSUED, PENDING):
        raise refusal(f"{certificate} is {certificate.status}", "Replace the certificate.")
    if any(unproven(world, certificate)):
        fix = (
            "Take acm_certificate_arn from an aws_acm_certificate_validation, "
            "so that it waits for the certificate."
        )
        raise refusal(
            f"{certificate} is not issued yet, and the provider retries for one minute",
            fix,
            RetryWindow.SHORT,
        )
