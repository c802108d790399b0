"""What the formats for people say about a finding, apart from its layout."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from auditor.model.finding import Confidence, Finding, Outcome, Owner, Status
from auditor.model.words import count, countdown, sentence
from auditor.report.terminal import shorten

Fact = tuple[str, str]

_MAX_VALUE = 400
_MAX_LISTED = 8
_MAX_REMEDIES = 4


@dataclass(frozen=True, slots=True)
class FindingText:
    """Findings with one cause. The gravest is told in full, and the others get a line each."""

    findings: tuple[Finding, ...]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def others(self) -> tuple[Finding, ...]:
        return self.findings[1:]

    @property
    def others_heading(self) -> str:
        return f"{len(self.others):,} more like it"

    @property
    def subject(self) -> str:
        return _first_and_rest(subject(finding) for finding in self.findings)

    @property
    def resource(self) -> str:
        return _first_and_rest(finding.address or "" for finding in self.findings)

    @property
    def status(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, map(status, self.findings))))

    @property
    def remedies(self) -> list[tuple[str, str]]:
        """Each different fix with its snippets, or only the first where there are too many to read."""
        snippets: dict[str, dict[str | None, None]] = {}
        for finding in self.findings[:1] if self.remedies_left_out else self.findings:
            snippets.setdefault(finding.fix, {})[finding.snippet] = None
        return [(fix, "\n\n".join(filter(None, texts))) for fix, texts in snippets.items()]

    @property
    def remedies_left_out(self) -> str | None:
        if len({(finding.fix, finding.snippet) for finding in self.findings}) <= _MAX_REMEDIES:
            return None
        return "That is the fix for the first. The CSV, JSON and HTML reports have one for each."

    def mention(self, other: Finding) -> str:
        """One line that tells `other` apart from the lead."""
        lead = self.lead
        parts = [
            other.object if other.object != lead.object else None,
            owner(other) if owner(other) != owner(lead) else None,
            change(other),
            other.severity if other.severity != lead.severity else None,
            status(other) if status(other) != status(lead) else None,
        ]
        return f"{', '.join(filter(None, parts)) or other.summary} [{other.id}]"


def stories(findings: Iterable[Finding]) -> list[FindingText]:
    """In the order of each story's first finding."""
    grouped: dict[Hashable, list[Finding]] = {}
    for position, finding in enumerate(findings):
        grouped.setdefault(_cause(finding) or position, []).append(finding)
    return [FindingText(tuple(group)) for group in grouped.values()]


def _cause(finding: Finding) -> Hashable:
    if finding.cause is not None:
        return (finding.check, finding.cause)
    if change(finding) and finding.outcome is Outcome.DRIFT:
        return (finding.check, finding.state, finding.address, finding.object)
    return None


def _first_and_rest(names: Iterable[str]) -> str:
    first, *rest = dict.fromkeys(names)
    return f"{first} (+{len(rest):,})" if rest else first


def subject(finding: Finding) -> str:
    return finding.object or finding.address or finding.state or finding.check


def owner(finding: Finding) -> str:
    """The resource, with its place in the configuration and its state."""
    places = ", ".join(str(place) for place in (finding.location, finding.state) if place)
    return f"{finding.address} ({places})" if finding.address and places else finding.address or places


def other_owners(finding: Finding) -> list[Owner]:
    return [each for each in finding.owners if (each.state, each.address) != (finding.state, finding.address)]


def status(finding: Finding) -> str:
    return "mid-apply" if finding.mid_apply else finding.status or ""


def change(finding: Finding) -> str | None:
    """`attribute: state → live`."""
    if finding.state_value is None and finding.live_value is None:
        return None
    values = f"{_value(finding.state_value)} → {_value(finding.live_value)}"
    return f"{finding.attribute}: {values}" if finding.attribute else values


def _value(value: str | None) -> str:
    return "(none)" if value is None else shorten(value, _MAX_VALUE) or '""'


def proviso(finding: Finding) -> str | None:
    """The condition, as a sentence."""
    if not finding.condition:
        return None
    opening = "To be sure:" if finding.confidence is Confidence.HINT else "This happens if"
    return sentence(f"{opening} {finding.condition}")


def steps_heading(finding: Finding) -> str:
    is_ahead = finding.confidence is Confidence.CERTAIN
    return "What will happen" if is_ahead else "What would happen"


def facts(finding: Finding, today: date, limit: int | None = _MAX_LISTED) -> list[Fact]:
    """To what it happens, where that is, and who owns it. A list goes on under empty labels."""
    return [(label, value) for label, value in _facts(finding, today, limit) if value]


def _facts(finding: Finding, today: date, limit: int | None) -> Iterator[tuple[str, str | None]]:
    yield "Object", finding.object
    yield _place(finding)
    yield from _listed("Owner", [owner(finding), *map(str, other_owners(finding))], limit)
    yield from _listed("Affects", list(finding.dependants), limit)
    yield "Team", finding.team
    yield "Change", change(finding)
    yield "Deadline", countdown(finding.deadline, today) if finding.deadline else None
    yield "Status", _history(finding, today)


def _place(finding: Finding) -> Fact:
    zone = finding.zone or finding.zone_id
    if finding.zone and finding.zone_id:
        zone = f"{finding.zone} ({finding.zone_id})"
    if zone:
        return "Zone", f"{zone}, account {finding.account}" if finding.account else zone
    return "Account" if finding.account else "Region", ", ".join(
        filter(None, (finding.account, finding.region))
    )


def _listed(label: str, values: list[str], limit: int | None) -> Iterator[Fact]:
    values = [value for value in values if value]
    if limit is not None and len(values) > limit + 1:
        values = [*values[:limit], f"and {count(len(values) - limit, 'other')}"]
    for position, value in enumerate(values):
        yield "" if position else label, value


def _history(finding: Finding, today: date) -> str | None:
    if finding.mid_apply:
        return "seen during an apply, so it may be gone when that ends; it does not fail the run"
    since = finding.first_seen.date() if finding.first_seen else today
    if finding.status is Status.ONGOING:
        return f"ongoing since {since}"
    if finding.status is Status.NEW and since < today:
        return f"new again, first seen {since}"
    return finding.status
