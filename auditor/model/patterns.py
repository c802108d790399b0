"""The one pattern language of selections and ignore rules."""

import re
from functools import lru_cache


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.DOTALL)


def matches(pattern: str, text: str | None) -> bool:
    """Only `*` is special, since addresses are full of brackets."""
    return text is not None and _compiled(pattern).fullmatch(text) is not None


def matches_path(pattern: str, path: str | None) -> bool:
    """An address or attribute also matches what lies under it: `module.cdn`, `aws_route53_record.www`."""
    return any(matches(pattern + below, path) for below in ("", ".*", "[*"))
