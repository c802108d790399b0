from collections.abc import Iterator

from auditor import Check, Confidence, Evidence, Finding, Outcome, Severity

LONGEST_TTL = 60


def slow_failovers(evidence: Evidence) -> Iterator[Finding]:
    for record in evidence.resources("aws_route53_record"):
        live = record.live
        if live and live["failover_routing_policy"] and (live["ttl"] or 0) > LONGEST_TTL:
            yield Finding(
                outcome=Outcome.OUTAGE,
                confidence=Confidence.CERTAIN,
                severity=Severity.MEDIUM,
                state=record.state,
                address=record.address,
                object=record.object,
                service="route53",
                attribute="ttl",
                summary=f"{record.object} is cached for {live['ttl']} seconds, which delays its failover.",
                fix=f"Set its ttl to {LONGEST_TTL} or less.",
            )


SLOW_FAILOVER = Check(
    slug="slow-failover",
    summary="A failover record that resolvers cache for too long.",
    explanation="Resolvers keep the failed address until its TTL runs out. Our limit is one minute.",
    outcome=Outcome.OUTAGE,
    run=slow_failovers,
)
