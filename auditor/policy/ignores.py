"""Findings that the user has decided to live with."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from auditor.model.finding import Finding
from auditor.model.patterns import matches, matches_path
from auditor.model.settings import IgnoreRule, Settings

_TAG_PATH = "tags."
_MATCHERS = {
    "id": matches,
    "check": matches,
    "state": matches,
    "address": matches_path,
    "object": matches,
    "attribute": matches_path,
}


class Ignores:
    """The ignore rules and ignored tags of one run. Remembers which rules were of use."""

    def __init__(self, settings: Settings, today: date) -> None:
        self._tags = settings.ignore_tags
        self._expired = [rule for rule in settings.ignore if rule.expires and rule.expires < today]
        self._active = [(rule, _patterns(rule)) for rule in settings.ignore if rule not in self._expired]
        self._used: set[IgnoreRule] = set()

    def mark(self, finding: Finding) -> Finding:
        """The finding, with `ignored_because` set if a rule or an ignored tag covers it."""
        rules = [rule for rule, patterns in self._active if _covers(patterns, finding)]
        self._used.update(rules)
        reason = rules[0].reason if rules else self._tag_reason(finding.attribute or "")
        return finding if reason is None else replace(finding, ignored_because=reason)

    def expired_notes(self) -> Iterator[str]:
        for rule in self._expired:
            yield f"{_name(rule)} expired on {rule.expires} and no longer applies. Renew or remove it."

    def unused_notes(self) -> Iterator[str]:
        for rule, _ in self._active:
            if rule not in self._used:
                yield f"{_name(rule)} matched nothing. Correct or remove it."

    def _tag_reason(self, attribute: str) -> str | None:
        if not attribute.startswith(_TAG_PATH):
            return None
        key = attribute.removeprefix(_TAG_PATH)
        is_ignored = key in self._tags.keys or key.startswith(self._tags.prefixes)
        return "ignore_tags covers this tag" if is_ignored else None


def _patterns(rule: IgnoreRule) -> dict[str, str]:
    return {field: pattern for field in _MATCHERS if (pattern := getattr(rule, field)) is not None}


def _covers(patterns: dict[str, str], finding: Finding) -> bool:
    """A rule that gives only a reason is a slip, and must not silence the whole audit."""
    return bool(patterns) and all(
        _MATCHERS[field](pattern, getattr(finding, field)) for field, pattern in patterns.items()
    )


def _name(rule: IgnoreRule) -> str:
    scope = ", ".join(f"{field} {pattern}" for field, pattern in _patterns(rule).items())
    return f'The ignore rule "{rule.reason}" ({scope or "which names nothing to ignore"})'
