from collections.abc import Iterator

from auditor.checks.base import Check, Evidence
from auditor.inventory.fetch import Need
from auditor.model.finding import Confidence, Finding, Outcome, Severity
from auditor.model.keys import RecordKey
from auditor.predict.harms import Gap
from auditor.predict.scenario import Source

from ..apply.subject import the_apply


def find(evidence: Evidence) -> Iterator[Finding]:
    for forecast, gap in evidence.predictions.harms(Gap):
        assert isinstance(gap.key, RecordKey)
        seconds = evidence.inventory.cloud.route53.negative_ttl(gap.key.zone_id)
        cached = (
            f" Resolvers that ask in between may cache its absence for {_duration(seconds)}."
            if seconds
            else ""
        )
        finding = Finding(
            outcome=Outcome.OUTAGE,
            confidence=Confidence.HINT,
            severity=Severity.LOW,
            summary=f"{the_apply(forecast, gap)} deletes {gap.key} and then creates it again.{cached}",
            fix="If the name must answer throughout, avoid the replacement, or apply at a quiet time.",
            cause=gap.apply.name,
            caused_by_plan=forecast.scenario.source is Source.PLAN,
        )
        yield evidence.at(gap.apply.stack, gap.change.address, gap.key, finding)


def _duration(seconds: int) -> str:
    return f"{seconds // 60} minutes" if seconds >= 120 else f"{seconds} seconds"


CHECK = Check(
    slug="record-gap",
    outcome=Outcome.OUTAGE,
    summary="A record is destroyed and then created again, and is away in between.",
    explanation="""
        The gap lasts from seconds to minutes, but a resolver that asks during it remembers the absence for
        the lower of the zone's SOA TTL and SOA minimum: 15 minutes by default.

        That does no harm to a validation record. For a name that serves traffic, avoid the replacement.
        Do not add `create_before_destroy`, which turns the gap into a failure or a deletion.
    """,
    needs=(Need.OWNED, Need.FORECASTS),
    run=find,
)
