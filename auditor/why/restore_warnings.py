"""What speaks against putting a record back."""

import re
from collections.abc import Iterator

from auditor.model.incident import Cause, Mechanism
from auditor.model.keys import RecordKey
from auditor.services.acm.certificate import validated_domain
from auditor.services.cloudfront.distribution import is_distribution_domain
from auditor.services.route53.record import ApiRecord, record_from_api, target
from auditor.why.certificates import renewing_with
from auditor.why.context import WhyContext
from auditor.why.route53_answers import is_unanswered

_ACCIDENTS = (Mechanism.OVERWRITE_THEN_DESTROY, Mechanism.ANOTHER_OWNER, Mechanism.EXCLUSIVE_LIST)
_S3_ENDPOINT = re.compile(r"(?:^|\.)s3(?:[.-][a-z0-9.-]+)?\.amazonaws\.com(?:\.cn)?$")
_TAKEOVER = "restoring it invites a takeover."


def bucket_behind(key: RecordKey, record: ApiRecord) -> str | None:
    """S3 picks the bucket by the host name that was asked for, whatever the record says."""
    name = target(key, record_from_api(record)) or ""
    return key.name if _S3_ENDPOINT.search(name) and "*" not in key.name else None


def looks_deliberate(
    key: RecordKey, record: ApiRecord, context: WhyContext, cause: Cause | None
) -> Iterator[str]:
    if not cause or cause.mechanism in _ACCIDENTS:
        return
    if context.ownership.owners(key) or key in context.needed or renewing_with(key.name, context.cloud):
        return
    warning = f"{key} may have been removed on purpose"
    warning += ": no state that was read claims it." if context.ownership.has_states else "."
    name = target(key, record_from_api(record))
    ours = name and (
        any(context.cloud.route53.zones.over(name)) or name in context.cloud.cloudfront.by_domain
    )
    if not ours and (name or key.type in ("A", "AAAA", "MX", "NS")):
        warning += f" If what it points at is no longer yours, {_TAKEOVER}"
    yield warning


def dangles(key: RecordKey, record: ApiRecord, context: WhyContext) -> Iterator[str]:
    cloud, values = context.cloud, record_from_api(record)
    if key.type == "NS" and not cloud.route53.zones.named(key.name):
        yield f"{key} delegates to no zone that we can see. If that zone is gone, {_TAKEOVER}"
    if not (name := target(key, values)):
        return
    if validated_domain(key, values):
        if not renewing_with(key.name, cloud):
            yield f"No certificate that we can see needs {key}, which lets an account issue certificates."
    elif is_distribution_domain(name):
        if name.removeprefix("dualstack.") not in cloud.cloudfront.by_domain:
            yield f"{key} leads to {name}, no distribution that we can see. If it is gone, {_TAKEOVER}"
    elif bucket := bucket_behind(key, record):
        if cloud.s3.is_gone(bucket):
            yield f"{key} leads to the bucket {bucket}, which no longer exists: {_TAKEOVER}"
    elif is_unanswered(name, None, cloud.route53) and not _went_with(key, name, context):
        yield f"{key} leads to {name}, which has no record either."


def _went_with(key: RecordKey, name: str, context: WhyContext) -> bool:
    """Then the same batch restores it."""
    trail = context.trail
    if trail is None or (deletion := trail.deletion(key)) is None:
        return False
    return any(other.name == name for other in trail.deleted_with(deletion))
