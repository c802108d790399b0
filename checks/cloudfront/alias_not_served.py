from collections import defaultdict
from collections.abc import Iterator

from auditor.checks.base import Check, Evidence
from auditor.inventory.fetch import Need
from auditor.inventory.inventory import Inventory
from auditor.model.finding import Confidence, Finding, Outcome, Severity
from auditor.model.keys import RecordKey
from auditor.model.names import is_under, without_wildcard
from auditor.model.presence import ABSENT
from auditor.services import catalog
from auditor.services.cloudfront.distribution import Distribution, is_distribution_domain
from auditor.services.route53.record import record_from_api, target


def find(evidence: Evidence) -> Iterator[Finding]:
    inventory = evidence.inventory
    cloudfront = inventory.cloud.cloudfront
    pointing: dict[str, set[str]] | None = None
    for claim in inventory.of_type(catalog.RECORD, catalog.EXCLUSIVE):
        key = claim.key
        if not isinstance(key, RecordKey) or not is_distribution_domain(target(key, claim.values) or ""):
            continue
        live = inventory.live(claim)
        if not isinstance(live, dict) or not is_distribution_domain(domain := target(key, live) or ""):
            continue
        if (distribution := cloudfront.by_domain.get(domain)) is None:
            if cloudfront.unread_listing is None:
                yield evidence.on(claim, _unseen(key, domain, evidence))
        elif not distribution.values["enabled"]:
            yield evidence.on(
                claim,
                _broken(
                    f"{key} points at distribution {distribution.id}, which is disabled.",
                    "Enable it, or point the record elsewhere.",
                ),
            )
        elif not _serves(distribution, key.name):
            pointing = _names_pointing_at(inventory) if pointing is None else pointing
            if not any(_serves(distribution, name) for name in pointing.get(key.name, ())):
                yield evidence.on(claim, _lacks_alias(key, distribution, cloudfront.by_alias.get(key.name)))


def _serves(distribution: Distribution, name: str) -> bool:
    """A wildcard record may be meant only for the names under it that the distribution has."""
    for_some = name.startswith("*.") and any(
        is_under(alias, without_wildcard(name)) for alias in distribution.aliases
    )
    return for_some or distribution.has_alias_for(name)


def _names_pointing_at(inventory: Inventory) -> dict[str, set[str]]:
    """A name may be only a step on the way, which no browser asks for."""
    found = defaultdict(set)
    for key, record in inventory.cloud.route53.records_seen():
        if (key.type == "CNAME" or "AliasTarget" in record) and (
            name := target(key, record_from_api(record))
        ):
            found[name].add(key.name)
    return found


def _broken(summary: str, fix: str, severity: Severity = Severity.HIGH) -> Finding:
    return Finding(
        outcome=Outcome.OUTAGE, confidence=Confidence.CERTAIN, severity=severity, summary=summary, fix=fix
    )


def _lacks_alias(key: RecordKey, distribution: Distribution, holder: Distribution | None) -> Finding:
    opening = f"{key} points at distribution {distribution.id}, which does not have {key.name} as an alias."
    if holder:
        summary = f"{opening} CloudFront goes by the name, so distribution {holder.id} answers instead."
        return _broken(summary, f"Point the record at {holder.domain}, or move the alias.", Severity.MEDIUM)
    fix = f"Add {key.name} to the distribution's aliases and to its certificate, or remove the record."
    return _broken(f"{opening} CloudFront refuses requests for it.", fix)


def _unseen(key: RecordKey, domain: str, evidence: Evidence) -> Finding:
    owners = (
        c
        for c in evidence.inventory.of_type(catalog.DISTRIBUTION)
        if c.instance.attributes.get("domain_name") == domain
    )
    if any(evidence.inventory.live(claim) is ABSENT for claim in owners):
        summary = f"{key} points at {domain}, a distribution that has been deleted."
        return _broken(
            summary, "Apply, which creates a new distribution, or remove the record.", Severity.CRITICAL
        )
    return Finding(
        outcome=Outcome.OUTAGE,
        confidence=Confidence.HINT,
        severity=Severity.LOW,
        summary=(
            f"{key} points at {domain}, which is in none of the audited accounts. "
            "It may be another account's, or deleted."
        ),
        condition="add the account that has the distribution, with --assume-role",
        fix="If the distribution is gone, remove the record.",
        cause="distribution out of sight",
    )


CHECK = Check(
    slug="alias-not-served",
    outcome=Outcome.OUTAGE,
    summary="An alias or CNAME points at a distribution that does not serve its name.",
    explanation="""
        CloudFront answers only for the names among a distribution's aliases, whatever DNS says. A record
        that points at one that lacks its name, is disabled or is deleted leads to an error page or a
        certificate warning. A name that other records merely pass through is not reported.

        A distribution that none of the audited accounts has may be someone else's, so that is only a hint.
    """,
    needs=(Need.OWNED, Need.DISTRIBUTIONS),
    run=find,
)
