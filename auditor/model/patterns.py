"""The one pattern language of selections, and of the rules under `ignore` and `protect`."""

import re
from functools import lru_cache

from auditor.model.finding import Finding
from auditor.model.settings import MatchingRule


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.DOTALL)


def matches(pattern: str, text: str | None) -> bool:
    """Only `*` is special, since addresses are full of brackets."""
    return text is not None and _compiled(pattern).fullmatch(text) is not None


def matches_path(pattern: str, path: str | None) -> bool:
    """An address or attribute also matches what lies under it: `module.cdn`, `aws_route53_record.www`."""
    return any(matches(pattern + below, path) for below in ("", ".*", "[*"))


_MATCHERS = {
    "id": matches,
    "check": matches,
    "state": matches,
    "address": matches_path,
    "object": matches,
    "attribute": matches_path,
}


@lru_cache(maxsize=1024)
def patterns_of(rule: MatchingRule) -> dict[str, str]:
    """The patterns that a rule gives, by the field of a finding that each must match."""
    return {field: pattern for field in _MATCHERS if (pattern := getattr(rule, field)) is not None}


def covers(rule: MatchingRule, finding: Finding) -> bool:
    """Whether all of a rule's patterns match. One that gives only a reason is a slip, and matches nothing."""
    patterns = patterns_of(rule)
    return bool(patterns) and all(
        _MATCHERS[field](pattern, getattr(finding, field)) for field, pattern in patterns.items()
    )
