"""Functions of strings."""

import posixpath
import re
from collections.abc import Callable, Sequence

import regex

from auditor.hcl.functions.lifting import lifted, strings
from auditor.hcl.limits import check_length, check_size
from auditor.hcl.marks import Impure
from auditor.hcl.scalars import to_integer, to_string
from auditor.hcl.values import Value


def characters(text: str) -> Sequence[str]:
    """Terraform counts what a reader sees as one character."""
    return text if text.isascii() and "\r" not in text else regex.findall(r"\X", text)


def _join(separator: str, *lists: list[str]) -> str:
    texts = [text for members in lists for text in members]
    check_length(len(separator) * len(texts))
    return separator.join(texts)


def _split(separator: str, text: str) -> list[str]:
    check_size(text.count(separator))
    return text.split(separator) if separator else list(text)


def _indent(width: int, text: str) -> str:
    check_length(width * (text.count("\n") + 1))
    return text.replace("\n", "\n" + " " * width)


def _slice(text: str, offset: int, length: int) -> str:
    rest = characters(text)[offset:]
    return "".join(rest if length < 0 else rest[:length])


_slice_values = lifted(_slice, to_string, to_integer, to_integer)


def _substr(text: Value, offset: Value, length: Value) -> Value:
    """The start of a UUID is as new as the whole. A part of `timestamp()` is unknown in every plan."""
    result = _slice_values(text, offset, length)
    result = result.marked(text.marks & {Impure("timestamp")})
    return result.marked(text.marks & {Impure("uuid")}) if offset.data == 0 != length.data else result


def _by_character(change: Callable[[str], str]) -> Callable[[str], str]:
    """Go never turns one letter into two, as Python does with ß."""
    return lambda text: (
        change(text) if text.isascii() else "".join(new if len(new := change(c)) == 1 else c for c in text)
    )


_upper = _by_character(str.upper)


def _title(text: str) -> str:
    return re.sub(r"\b\w", lambda letter: _upper(letter[0]), text)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "basename": lifted(lambda path: posixpath.basename(path.rstrip("/")) or path[:1] or ".", to_string),
    "chomp": lifted(lambda text: text.rstrip("\r\n"), to_string, lossless=True),
    "dirname": lifted(lambda path: posixpath.normpath(posixpath.dirname(path)), to_string),
    "endswith": lifted(str.endswith, to_string, to_string),
    "indent": lifted(_indent, to_integer, to_string, lossless=True),
    "join": lifted(_join, to_string, strings, rest=strings, lossless=True),
    "lower": lifted(_by_character(str.lower), to_string, lossless=True),
    "sort": lifted(sorted, strings),
    "split": lifted(_split, to_string, to_string),
    "startswith": lifted(str.startswith, to_string, to_string),
    "strcontains": lifted(str.__contains__, to_string, to_string),
    "strrev": lifted(lambda text: "".join(reversed(characters(text))), to_string, lossless=True),
    "substr": _substr,
    "title": lifted(_title, to_string, lossless=True),
    "trim": lifted(str.strip, to_string, to_string, lossless=True),
    "trimprefix": lifted(str.removeprefix, to_string, to_string, lossless=True),
    "trimspace": lifted(str.strip, to_string, lossless=True),
    "trimsuffix": lifted(str.removesuffix, to_string, to_string, lossless=True),
    "upper": lifted(_upper, to_string, lossless=True),
}
