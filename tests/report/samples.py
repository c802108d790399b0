"""Findings and reports to render, judge and deliver."""

from dataclasses import replace
from datetime import UTC, date, datetime

from auditor.model.finding import Confidence, Finding, Location, Outcome, Owner, Severity, Status
from auditor.model.report import PlanSummary, Problem, Report, StateSummary, Unchecked

NOW = datetime(2026, 3, 1, 2, 0, tzinfo=UTC)
ACCOUNT = "111111111111"
STATE = "web.tfstate"
PLAN = PlanSummary(name="plan.json", changes=1, other_changes=2)
DENIED = Problem(
    message="CloudFront denied cloudfront:GetDistribution in account 111111111111.",
    fix="Allow cloudfront:GetDistribution.",
    account=ACCOUNT,
    service="cloudfront",
    action="cloudfront:GetDistribution",
)
UNREAD = Unchecked(
    state=STATE, address="aws_cloudfront_distribution.cdn", object="E123", reason="access denied"
)


def finding(**changes):
    fields = {
        "check": "changed",
        "outcome": Outcome.DRIFT,
        "confidence": Confidence.CERTAIN,
        "severity": Severity.MEDIUM,
        "summary": "www.example.com A was changed outside Terraform.",
        "fix": "Apply to put it back.",
        "state": STATE,
        "address": "aws_route53_record.www",
        "object": "www.example.com A",
        "service": "route53",
        "account": ACCOUNT,
        "zone": "example.com",
        "zone_id": "Z1",
    }
    made = Finding(**fields | changes)
    return made if made.id else replace(made, id=made.fingerprint())


def deletion(**changes):
    fields = {
        "check": "wrong-deletion",
        "outcome": Outcome.DELETE,
        "severity": Severity.CRITICAL,
        "summary": "This plan deletes _3f2a.example.com CNAME, which two certificates renew with.",
        "address": 'module.cdn.aws_route53_record.validation["example.com"]',
        "object": "_3f2a.example.com CNAME",
        "location": Location("modules/cdn/main.tf", 9),
        "steps": (
            "Terraform creates the replacement first, which overwrites the record with the same value.",
            "It then destroys the old copy, which deletes that record, and reports success.",
            "Two certificates can no longer renew.",
        ),
        "fix": "Tell Terraform that the two are one record, then plan again.",
        "snippet": "moved {\n  from = aws_route53_record.validation[0]\n"
        '  to   = aws_route53_record.validation["example.com"]\n}',
        "owners": (Owner("api.tfstate", "aws_route53_record.cert"),),
        "dependants": (
            "arn:aws:acm:us-east-1:111111111111:certificate/474b6067-1988-4ffb-9c39-fbc00abf0ac3",
            "arn:aws:acm:eu-west-1:111111111111:certificate/502bd73d-1988-4ffb-9c39-fbc00abf0ac3",
        ),
    }
    return finding(**fields | changes)


def report(*findings, **changes):
    fields = {
        "run_time": NOW,
        "seconds": 1.5,
        "findings": findings,
        "states": (StateSummary(name=STATE, lineage="web"), StateSummary(name="api.tfstate", lineage="api")),
        "accounts": (ACCOUNT,),
        "checks": ("changed", "wrong-deletion", "renewal-blocked"),
        "checked": 12,
    }
    return Report(**fields | changes)


def busy_night():
    """A report with something in every part."""
    renewal = finding(
        check="renewal-blocked",
        outcome=Outcome.OUTAGE,
        severity=Severity.HIGH,
        summary="The certificate for shop.example.com cannot renew: its validation record is missing.",
        fix="Apply to create the record again.",
        address="aws_acm_certificate.shop",
        object="arn:aws:acm:us-east-1:111111111111:certificate/474b6067-1988-4ffb-9c39-fbc00abf0ac3",
        service="acm",
        region="us-east-1",
        zone=None,
        zone_id=None,
        deadline=date(2026, 3, 21),
        team="shop",
        status=Status.ONGOING,
        first_seen=datetime(2026, 2, 1, tzinfo=UTC),
    )
    fresh = {"status": Status.NEW, "first_seen": NOW, "team": "web"}
    return report(
        deletion(fails_run=True, **fresh),
        renewal,
        finding(attribute="ttl", state_value="300", live_value="60", fails_run=True, **fresh),
        finding(attribute="tags.Owner", live_value="Zoë", severity=Severity.LOW, **fresh),
        errors=(DENIED,),
        unchecked=(UNREAD,),
        notes=("A remark about the run.",),
        passed_over={"terraform_data": 2, "aws_instance": 5},
        ignored=(finding(object="dev.example.com A", ignored_because="a test record"),),
        resolved=(
            finding(object="old.example.com A", summary="old.example.com A is gone.", status=Status.RESOLVED),
        ),
        not_rechecked=(finding(object="E123", service="cloudfront", status=Status.ONGOING),),
    )


def filled_with(text):
    """A report that holds `text` wherever a user's words can reach."""
    names = ("summary", "fix", "state", "address", "object", "zone", "attribute", "state_value", "live_value")
    words = dict.fromkeys((*names, "condition", "snippet", "team", "account", "region"), text)
    lists = {"steps": (text,), "owners": (Owner(text, "other"),), "dependants": (text,)}
    found = deletion(**words, **lists, location=Location(text, 1), cause="one", fails_run=True)
    return report(
        found,
        replace(found, id="second", object=f"second {text}"),
        states=(StateSummary(name=text, team=text, mid_apply=True),),
        errors=(Problem(message=text, fix=text, state=text),),
        unchecked=(Unchecked(state=text, address=text, object=text, reason=text),),
        notes=(text,),
        passed_over={text: 1},
        resolved=(replace(found, id="resolved", status=Status.RESOLVED),),
        ignored=(replace(found, id="ignored", ignored_because=text),),
    )


def one_module_in(states):
    """The same fault in many states."""
    return [
        deletion(
            id=f"{n:04}",
            state=f"site-{n}.tfstate",
            object=f"_3f2a.site-{n}.example CNAME",
            snippet=f"terraform state rm site_{n}",
            cause="module.cdn",
        )
        for n in range(states)
    ]
