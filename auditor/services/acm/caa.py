"""Whether CAA records let Amazon issue a certificate (RFC 8659)."""

from collections.abc import Iterable

from auditor.model.keys import RecordKey
from auditor.model.names import is_under, suffixes
from auditor.model.unknown import UNKNOWN
from auditor.services.acm.proof import RecordsAt, delegates
from auditor.services.route53.record import target
from auditor.services.route53.zone import Zone

_AMAZON = frozenset({"amazon.com", "amazontrust.com", "awstrust.com", "amazonaws.com"})
_CRITICAL = "128"
_OTHER_TAGS = ("iodef", "issuemail", "issuevmc", "contactemail", "contactphone")
_HOSTS_OF_AWS = (".cloudfront.net", ".amazonaws.com")


def permits_amazon(values: Iterable[str], wildcard: bool) -> bool:
    """Whether a CAA set, in canonical form, lets Amazon issue for a name or for its wildcard."""
    issuers: dict[str, set[str]] = {"issue": set(), "issuewild": set()}
    for value in values:
        words = value.split(maxsplit=2)
        if len(words) == 3 and words[1] in issuers:
            issuers[words[1]].add(words[2].strip('"').partition(";")[0].strip().lower())
        elif len(words) == 3 and words[0] == _CRITICAL and words[1] not in _OTHER_TAGS:
            return False  # an authority must refuse over a critical tag that it does not know
    named = issuers["issuewild"] if wildcard and issuers["issuewild"] else issuers["issue"]
    return not named or not _AMAZON.isdisjoint(named)


def caa_set_over(
    domain: str, zones: Iterable[Zone], records_at: RecordsAt
) -> tuple[RecordKey, frozenset[str]] | None:
    """The nearest CAA set at or above a domain. None if there is none, or it cannot be told which it is."""
    public = [zone for zone in zones if not zone.private]
    for name in suffixes(domain):
        answering = [z for z in public if is_under(name, z.name) and not delegates(z, name, records_at)]
        deepest = [zone for zone in answering if len(zone.name) == max(len(z.name) for z in answering)]
        if len(deepest) != 1:
            return None
        for key, values in records_at(deepest[0].id, name).items():
            # The authority asks a CNAME's target, which may have a set of its own unless it is AWS's.
            if key.type == "CNAME" and not (target(key, values) or "").endswith(_HOSTS_OF_AWS):
                return None
            if key.type == "CAA":
                return None if values["records"] is UNKNOWN else (key, values["records"])
    return None
