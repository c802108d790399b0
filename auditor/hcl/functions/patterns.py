"""Functions of regular expressions. Go's run in linear time and Python's do not, so ours have a deadline."""

import itertools
import math
import re
from collections.abc import Callable

import regex

from auditor.hcl.functions.lifting import lifted
from auditor.hcl.limits import MAX_REGEX_SECONDS, LimitError, check_length, check_size
from auditor.hcl.scalars import EvaluationError, UnsupportedError, to_string
from auditor.hcl.values import Value

_MAX_PATTERN = 10_000
_MAX_REPEATS = 10_000
_NOT_IN_GO = re.compile(r"\(\?(?![:imsU]|P?<\w)|\\[1-9QZ]|[*+?}]\+")
_GROUP = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))", re.ASCII)


def _compiled(pattern: str, text: str) -> regex.Pattern[str]:
    """Refuses whatever the two dialects would not agree on, or would take long to compile."""
    if len(pattern) > _MAX_PATTERN or _NOT_IN_GO.search(re.sub(r"\\\W", "_", pattern)):
        raise UnsupportedError
    if math.prod(int(count) or 1 for count in re.findall(r"\{(\d+)", pattern)) > _MAX_REPEATS:
        raise UnsupportedError
    if ("$" in pattern and text.endswith("\n")) or (r"\p" in pattern.lower() and not text.isascii()):
        raise UnsupportedError
    try:
        return regex.compile(pattern, regex.ASCII)
    except regex.error:
        raise UnsupportedError from None


def _matches(pattern: str, text: str, most: int | None = None) -> list[regex.Match[str]]:
    found: list[regex.Match[str]] = []
    try:
        for match in itertools.islice(
            _compiled(pattern, text).finditer(text, timeout=MAX_REGEX_SECONDS), most
        ):
            # Go ignores an empty match right after another match.
            if match[0] or not found or found[-1].end() != match.start():
                found.append(match)
                check_size(len(found))
    except TimeoutError:
        raise LimitError("has a regular expression that takes too long") from None
    return found


def _captures(match: regex.Match[str]) -> object:
    return match.groupdict() or list(match.groups()) or match[0]


def _regex(pattern: str, text: str) -> object:
    for match in _matches(pattern, text, most=1):
        return _captures(match)
    raise EvaluationError


def _replace(text: str, old: str, new: str) -> str:
    if not (len(old) > 1 and old[0] == old[-1] == "/"):
        check_length(text.count(old) * len(new))
        return text.replace(old, new)
    pieces, offset, length = [], 0, 0
    for match in _matches(old[1:-1], text):
        length += len(new) + new.count("$") * len(match[0])
        check_length(length)
        pieces += [text[offset : match.start()], _expanded(new, match)]
        offset = match.end()
    return "".join(pieces) + text[offset:]


def _expanded(template: str, match: regex.Match[str]) -> str:
    groups = {
        str(number): text for number, text in enumerate((match[0], *match.groups()))
    } | match.groupdict()
    return _GROUP.sub(lambda use: "$" if use[0] == "$$" else groups.get(use[1] or use[2]) or "", template)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "regex": lifted(_regex, to_string, to_string),
    "regexall": lifted(
        lambda pattern, text: list(map(_captures, _matches(pattern, text))), to_string, to_string
    ),
    "replace": lifted(_replace, to_string, to_string, to_string, lossless=True),
}
