"""The body of a webhook: what is new, what is resolved, and what went unread."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from auditor.model.finding import Finding, gravest_first
from auditor.model.report import REPORT_SCHEMA, Problem, Report
from auditor.model.words import count, moment, sentence
from auditor.report.finding_text import FindingText, owner, proviso, stories
from auditor.report.json import to_json
from auditor.report.terminal import neutralise, shorten
from auditor.report.verdict import tally

# Slack takes 50 blocks a message and 3,000 characters a block.
_MAX_STORIES = 10
_MAX_LINES = 10
_MAX_BLOCK = 2_900
_MAX_LINE = 280


@dataclass(frozen=True, slots=True)
class Alert:
    report: Report
    new: tuple[Finding, ...]
    resolved: tuple[Finding, ...]

    @property
    def errors(self) -> tuple[Problem, ...]:
        return self.report.errors

    @property
    def headline(self) -> str:
        parts = [
            f"new: {tally(self.new)}" if self.new else "",
            f"resolved: {count(len(self.resolved), 'finding')}" if self.resolved else "",
            f"incomplete: {count(len(self.errors), 'error')}" if self.errors else "",
        ]
        return f"tfaudit {'; '.join(filter(None, parts))}"


def alert_for(report: Report) -> Alert | None:
    """None when there is nothing to say."""
    new = [finding for finding in (*report.findings, *report.not_rechecked) if finding.undelivered]
    resolved = tuple(finding for finding in report.resolved if finding.undelivered)
    if not new and not resolved and report.complete:
        return None
    return Alert(report, tuple(sorted(new, key=gravest_first)), resolved)


def as_json(alert: Alert) -> str:
    def delivered(finding: Finding) -> Finding:
        return replace(finding, undelivered=False)

    document = {
        "schema": REPORT_SCHEMA,
        "summary": alert.headline,
        "run_time": alert.report.run_time,
        "complete": alert.report.complete,
        "new": [delivered(finding) for finding in alert.new],
        "resolved": [delivered(finding) for finding in alert.resolved],
        "errors": alert.errors,
    }
    return json.dumps(document, default=to_json)


def as_slack(alert: Alert) -> str:
    headline = {"type": "section", "text": {"type": "mrkdwn", "text": f"*{alert.headline}*"}}
    sections = [{"type": "section", "text": _plain_text(text)} for text in _sections(alert)]
    footer = {"type": "context", "elements": [_plain_text(f"Audit of {moment(alert.report.run_time)}")]}
    return json.dumps({"text": alert.headline, "blocks": [headline, *sections, footer]})


def _plain_text(text: str) -> dict[str, object]:
    """In plain text a name cannot mention a channel, become a link, or lose a wildcard's asterisk."""
    return {"type": "plain_text", "text": shorten(text, _MAX_BLOCK), "emoji": False}


def _sections(alert: Alert) -> Iterator[str]:
    told = stories(alert.new)
    yield from map(_story, told[:_MAX_STORIES])
    if left_out := sum(len(story.findings) for story in told[_MAX_STORIES:]):
        yield f"The report has {count(left_out, 'more new finding')}."
    if alert.resolved:
        yield _listing("Resolved", [finding.summary for finding in alert.resolved])
    if alert.errors:
        yield _listing("Incomplete", [f"{sentence(error.message)} {error.fix}" for error in alert.errors])


def _story(story: FindingText) -> str:
    lead = story.lead
    lines = [
        f"{lead.severity.upper()} {lead.outcome}: {lead.summary}",
        proviso(lead),
        ", ".join(filter(None, (owner(lead), lead.team and f"team {lead.team}"))),
        f"Deadline: {lead.deadline}" if lead.deadline else None,
        f"And {len(story.others):,} more like it." if story.others else None,
        f"Fix: {lead.fix}",
    ]
    return "\n".join(neutralise(line) for line in lines if line)


def _listing(heading: str, items: list[str]) -> str:
    lines = [f"• {shorten(neutralise(item), _MAX_LINE)}" for item in items[:_MAX_LINES]]
    more = [f"and {len(items) - _MAX_LINES:,} more"] if len(items) > _MAX_LINES else []
    return "\n".join([heading, *lines, *more])
