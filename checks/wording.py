"""Phrases that several checks share."""

from collections.abc import Iterable, Sequence

from auditor.inventory.claims import Claim, known_as
from auditor.model.diff import Values
from auditor.model.finding import Confidence
from auditor.model.keys import CertificateKey, DistributionKey, HealthCheckKey, Key, RecordKey
from auditor.model.secret import HIDDEN
from auditor.services.acm.certificate import Certificate
from auditor.services.route53.record import describe_record
from auditor.services.s3.replication import destinations
from auditor.services.simulated import is_placeholder

_LISTED = 4
_FOR_A_DOMAIN = (CertificateKey, DistributionKey, HealthCheckKey)


def named(key: Key) -> str:
    return str(key) if isinstance(key, RecordKey) else f"the {key.noun} {key}"


def titled(claim: Claim) -> str:
    """The start of a sentence about a claim's object. An id or an ARN tells nobody which site it is."""
    name = known_as(claim)
    if name:
        return f"The {claim.key.noun} {'for ' if isinstance(claim.key, _FOR_A_DOMAIN) else ''}{name}"
    return capital(named(claim.key))


def capital(text: str) -> str:
    """Only our own words are capitalised: a name or an address stays as it is."""
    return "T" + text[1:] if text.startswith("the ") else text


def listing(items: Iterable[object], joiner: str = "and") -> str:
    words = list(dict.fromkeys(map(str, items)))
    if len(words) > _LISTED + 1:
        words = [*words[:_LISTED], f"{len(words) - _LISTED} more"]
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def content(key: Key, values: Values, sensitive: frozenset[str] = frozenset()) -> str:
    """What a record answers, or where a bucket replicates to."""
    if isinstance(key, RecordKey):
        return HIDDEN if "records" in sensitive else describe_record(values)
    return f"to {listing(destinations(values))}"


def certainty(conditions: Sequence[str]) -> Confidence:
    return Confidence.CONDITIONAL if conditions else Confidence.CERTAIN


def proviso(conditions: Sequence[str]) -> str | None:
    return ", and ".join(conditions) or None


def renewal(certificate: Certificate) -> str:
    if certificate.expires is None:
        return f"{certificate} ({'the new one' if is_placeholder(certificate.arn) else 'still pending'})"
    users = f", used by {listing(certificate.in_use_by)}" if certificate.in_use_by else ""
    if certificate.exported:
        users = ", and has been exported"
    return f"{certificate} (renews from {certificate.renewal_starts}, expires {certificate.expires}{users})"
