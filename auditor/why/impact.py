"""What a lost record breaks."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from auditor.model.incident import Effect
from auditor.model.keys import RecordKey
from auditor.model.words import countdown
from auditor.services.acm.certificate import PENDING, Certificate
from auditor.services.cloud import Cloud
from auditor.services.route53.record import record_from_api, target
from auditor.why.certificates import distributions_serving, renewing_with
from auditor.why.context import WhyContext

ADDRESS_TYPES = ("A", "AAAA", "CNAME", "HTTPS")
_USERS_NAMED = 3


def effects_of(key: RecordKey, context: WhyContext) -> tuple[Effect, ...]:
    public = not context.place(key.zone_id).private
    cloud, effects = context.cloud, []
    if public and key.type == "CNAME":
        effects += [_on_certificate(each, cloud) for each in renewing_with(key.name, cloud)]
    if public and key.type in ADDRESS_TYPES:
        effects += [
            Effect(object=each.id, summary=f"Distribution {each.id} ({each.domain}) serves {key.name}.")
            for each in distributions_serving(key.name, cloud)
        ]
    return (*effects, *_pointers(key, context))


def _on_certificate(certificate: Certificate, cloud: Cloud) -> Effect:
    users = [_user(arn, cloud) for arn in certificate.in_use_by[:_USERS_NAMED]]
    if more := len(certificate.in_use_by[_USERS_NAMED:]):
        users.append(f"{more} more")
    use = f"Used by {', '.join(users)}." if users else "Nothing uses it."
    return Effect(
        object=certificate.arn,
        summary=f"The certificate for {certificate.domain} ({certificate.arn}) "
        f"{_fate(certificate, cloud.live.now.date())}. {use}",
        deadline=certificate.expires,
    )


def _fate(certificate: Certificate, today: date) -> str:
    expires, starts = certificate.expires, certificate.renewal_starts
    if certificate.status == PENDING or not (expires and starts):
        return "cannot be issued without it, and ACM gives up 72 hours after the request"
    if expires < today:
        return f"expired on {expires}, and cannot be issued again without it"
    renewal = f"renewal starts on {starts}" if starts > today else f"renewal has been due since {starts}"
    return f"cannot renew without it: {renewal}, and it expires on {countdown(expires, today)}"


def _user(arn: str, cloud: Cloud) -> str:
    if distribution := cloud.cloudfront.listed.get(arn.rpartition("/")[2]):
        return f"distribution {distribution.id} ({', '.join(sorted(distribution.aliases)[:_USERS_NAMED])})"
    return arn


def pointers_by_target(cloud: Cloud) -> dict[str, list[RecordKey]]:
    """The aliases and CNAMEs that have been read."""
    found = defaultdict(list)
    for key, record in cloud.route53.records_seen():
        if "AliasTarget" in record or key.type == "CNAME":
            found[target(key, record_from_api(record)) or ""].append(key)
    return dict(found)


def _pointers(key: RecordKey, context: WhyContext) -> Iterator[Effect]:
    """A CNAME leads to every type at its target, and an alias only to its own."""
    for other in context.pointers.get(key.name, ()):
        if other.type == key.type or ("CNAME" in (other.type, key.type) and key.type in ADDRESS_TYPES):
            yield Effect(object=str(other), summary=f"{other} points at {key.name}.")
