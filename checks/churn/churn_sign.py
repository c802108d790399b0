from collections.abc import Iterator

from auditor.checks.base import Check, Evidence
from auditor.inventory.claims import Claim
from auditor.model.attributes import block, blocks, text
from auditor.model.finding import Confidence, Finding, Outcome, Severity
from auditor.model.keys import AssociationKey, ReplicationKey
from auditor.services import catalog
from auditor.services.route53.quirks import UNESCAPES_ALIASES
from auditor.services.s3.replication import is_generated
from auditor.services.s3.resources import INLINE, INLINE_IS_COMPUTED


def find(evidence: Evidence) -> Iterator[Finding]:
    claims = evidence.inventory.claims
    associated = {key.zone_id for key in claims.by_key if isinstance(key, AssociationKey)}
    for claim in evidence.inventory.of_type(
        catalog.RECORD, catalog.ZONE, catalog.BUCKET, catalog.REPLICATION
    ):
        if claim.stack.plan or claim.stack.configuration:
            continue
        for attribute, sign, fix in _signs(claim, associated):
            finding = Finding(
                outcome=Outcome.CHURN,
                confidence=Confidence.HINT,
                severity=Severity.LOW,
                summary=f"{claim.instance.address} may change on every apply: {sign}.",
                attribute=attribute,
                condition="add --tf-dir or --plan",
                fix=fix,
                cause=sign,
            )
            yield evidence.on(claim, finding)


def _signs(claim: Claim, associated: set[str]) -> Iterator[tuple[str, str, str]]:
    attributes, provider = claim.instance.attributes, claim.stack.provider
    if claim.kind is catalog.RECORD:
        if (
            "\\052" in text(block(attributes, "alias"), "name")
            and provider.within(None, UNESCAPES_ALIASES) is not False
        ):
            yield (
                "alias.name",
                "its alias target is a wildcard, which providers before 5.44 read back escaped",
                "Upgrade the provider.",
            )
    elif claim.kind is catalog.ZONE:
        if str(claim.key) in associated:
            yield (
                "vpc",
                "it has vpc blocks, and association resources attach other VPCs",
                "Give the zone ignore_changes = [vpc].",
            )
    elif claim.kind is catalog.BUCKET:
        if provider.within(None, INLINE_IS_COMPUTED) and any(
            is_generated(text(rule, "id")) for rule in blocks(block(attributes, INLINE), "rules")
        ):
            yield f"{INLINE}.rules.id", "an inline rule has an id that S3 made up", "Give the rule an id."
    elif provider.within(None, INLINE_IS_COMPUTED) and isinstance(claim.key, ReplicationKey):
        buckets = claim.stack.by_type.get(catalog.BUCKET.name, ())
        if any(text(bucket.attributes, "id") == claim.key.id for bucket in buckets):
            sign = "before provider 4, its bucket removes a replication that it does not declare"
            yield INLINE, sign, f"Give the bucket ignore_changes = [{INLINE}]."


CHECK = Check(
    slug="churn-sign",
    outcome=Outcome.CHURN,
    summary="The state alone carries a sign of a change that never settles.",
    explanation="""
        Churn is a disagreement between the configuration and AWS, and a state shows little of it. A few
        causes leave a trace there, such as a rule id that S3 made up. Whether the configuration already
        deals with it cannot be told, so these are hints.

        Add `--tf-dir` or `--plan`, and `never-settles` gives the answer.
    """,
    run=find,
)
