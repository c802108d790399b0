"""The first line of every report that people read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from auditor.model.finding import Finding, Severity, Status
from auditor.model.report import Report
from auditor.model.words import count, sentence

Tone = Literal["bad", "doubtful", "neutral", "good"]


@dataclass(frozen=True, slots=True)
class Verdict:
    tone: Tone
    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


def verdicts(report: Report) -> list[Verdict]:
    """The verdict, and a second one when findings come from an audit that is incomplete."""
    findings = in_scope(report)
    failing = [finding for finding in findings if finding.fails_run]
    caveat = [] if report.complete else [_incomplete(report)]
    if failing:
        return [_stop(report, findings, failing), *caveat]
    if findings:
        return [*caveat, _not_failing(report, findings)]
    if report.not_rechecked and not report.plans:
        return [*caveat, _not_failing(report, list(report.not_rechecked))]
    return caveat or [_no_harm(report) if report.plans else _no_findings(report)]


def in_scope(report: Report) -> list[Finding]:
    """With a plan, only what it causes is told in full."""
    return [finding for finding in report.findings if finding.caused_by_plan or not report.plans]


def tally(findings: Sequence[Finding]) -> str:
    """`3 findings (1 critical, 2 low)`."""
    counts = Counter(finding.severity for finding in findings)
    parts = [f"{counts[severity]:,} {severity}" for severity in reversed(Severity) if counts[severity]]
    return (
        f"{count(len(findings), 'finding')} ({', '.join(parts) if len(parts) > 1 else findings[0].severity})"
    )


def the_plan(report: Report) -> str:
    return "this plan" if len(report.plans) == 1 else "these plans"


def _stop(report: Report, findings: list[Finding], failing: list[Finding]) -> Verdict:
    if report.plans:
        more = f" {count(len(failing) - 1, 'more finding')} below." if len(failing) > 1 else ""
        return Verdict("bad", "DO NOT APPLY", sentence(failing[0].summary) + more)
    if len(failing) == len(findings):
        return Verdict("bad", "ACTION NEEDED", f"{tally(findings)}.")
    verb = "fails" if len(failing) == 1 else "fail"
    return Verdict("bad", "ACTION NEEDED", f"{tally(findings)}, of which {len(failing):,} {verb} the run.")


def _not_failing(report: Report, findings: list[Finding]) -> Verdict:
    if report.plans:
        text = f"{tally(findings)} from {the_plan(report)}. Nothing fails the run."
        return Verdict("doubtful", "READ BEFORE APPLYING", text)
    if all(finding.status is Status.ONGOING for finding in findings):
        return Verdict("doubtful", "NOTHING NEW", f"{tally(findings)} still open.")
    return Verdict("doubtful", "WORTH A LOOK", f"{tally(findings)}. Nothing fails the run.")


def _incomplete(report: Report) -> Verdict:
    errors = count(len(report.errors), "error")
    unread = sum(not each.out_of_reach for each in report.unchecked)
    cause = f"{errors}, and {count(unread, 'resource')} not checked" if unread else errors
    doubt = f"Do not take {the_plan(report)} to be safe." if report.plans else "Findings may be missing."
    return Verdict("doubtful", "INCOMPLETE", f"{cause}. {doubt}")


def _no_harm(report: Report) -> Verdict:
    changes = sum(plan.changes for plan in report.plans)
    if not changes:
        return Verdict(
            "neutral", "NOTHING TO CHECK", f"no audited resource is changed by {the_plan(report)}."
        )
    return _clean(report, f"no harm found in {count(changes, 'change')} of {the_plan(report)}")


def _no_findings(report: Report) -> Verdict:
    if report.checked:
        return _clean(report, f"no findings in {count(report.checked, 'resource')}")
    if report.unchecked:
        return Verdict("doubtful", "NOTHING CHECKED", "no resource could be compared with AWS.")
    return Verdict("neutral", "NOTHING TO CHECK", "found no resource of an audited type.")


def _clean(report: Report, text: str) -> Verdict:
    ignored = f", apart from {len(report.ignored):,} ignored" if report.ignored else ""
    unchecked = (
        f" {count(len(report.unchecked), 'resource')} could not be checked." if report.unchecked else ""
    )
    return Verdict("neutral" if unchecked else "good", "OK", f"{text}{ignored}.{unchecked}")
