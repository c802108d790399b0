"""What an audit looked at and what it did not, in sentences for the foot of a report."""

from collections import defaultdict
from collections.abc import Iterator

from auditor.model.report import Report
from auditor.model.words import count, moment, sentence, some_of
from auditor.report.verdict import tally, the_plan

_MAX_NAMED = 3


def coverage(report: Report) -> list[str]:
    return [_checked(report), *_passed_over(report), *_set_aside(report)]


def not_from_plan(report: Report) -> str | None:
    """The one line for everything that is wrong whether or not the plan is applied."""
    findings = [finding for finding in report.findings if not finding.caused_by_plan]
    if not report.plans or not findings:
        return None
    return (
        f"Not caused by {the_plan(report)}: {tally(findings)}. To see all findings, add --format html or csv."
    )


def gaps(report: Report) -> list[str]:
    """A sentence for each reason why resources could not be checked."""
    by_reason = defaultdict(list)
    for each in report.unchecked:
        where = f" ({each.state})" if len(report.states) > 1 else ""
        by_reason[each.reason].append(each.address + where)
    return [f"{some_of(names, _MAX_NAMED)}: {sentence(reason)}" for reason, names in by_reason.items()]


def _checked(report: Report) -> str:
    text = f"Checked {count(report.checked, 'resource')}"
    if report.states:
        text += f" in {count(len(report.states), 'state')}"
    if report.plans:
        text += f" and {count(sum(plan.changes for plan in report.plans), 'planned change')}"
    if report.snapshot_time:
        text += f" against a snapshot of {moment(report.snapshot_time)}"
    elif report.accounts:
        text += " against live AWS"
    if len(report.accounts) == 1:
        text += f" (account {report.accounts[0]})"
    elif report.accounts:
        text += f" ({count(len(report.accounts), 'account')})"
    return f"{text}; {len(report.unchecked):,} could not be checked." if report.unchecked else f"{text}."


def _passed_over(report: Report) -> Iterator[str]:
    parts = []
    if report.passed_over:
        commonest = sorted(report.passed_over.items(), key=lambda item: (-item[1], item[0]))
        named = [f"{number:,} {name}" for name, number in commonest]
        total = count(sum(report.passed_over.values()), "resource")
        parts.append(f"{total} of other types ({some_of(named, 2 * _MAX_NAMED)})")
    if other_changes := sum(plan.other_changes for plan in report.plans):
        parts.append(count(other_changes, "other planned change"))
    if parts:
        yield f"Passed over {' and '.join(parts)}."


def _set_aside(report: Report) -> Iterator[str]:
    if applying := [state.name for state in report.states if state.mid_apply]:
        yield f"In the middle of an apply: {some_of(applying, _MAX_NAMED)}."
    if report.ignored:
        yield f"Ignored {tally(report.ignored)}, as configured."
    if report.not_rechecked:
        yield f"Could not recheck {tally(report.not_rechecked)} of the baseline: still counted as open."
