"""Valid HCL that the grammar rejects, and insertions that make it say the same in a way the grammar takes."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Insertion(NamedTuple):
    offset: int
    text: bytes


# Each inserts its text at the end of a match. None adds a line.
_REPAIRS = (
    # An exponent needs a decimal point: 1e3.
    (re.compile(rb"(?<![\w.])(?<!\w-)\d++(?=[eE][-+]?\d+\b)"), b".0"),
    # A name, then a key in brackets on the next line, is read as a function call.
    (re.compile(rb"\w(?=[ \t]*+(?:#.*+)?\n\s*+\([^\n=]*\)[ \t]*+=(?!=))"), b","),
    # Terraform 0.11 wrote maps as blocks, and those may have quoted keys.
    (
        re.compile(
            rb'^[ \t]*+\w++[ \t]*+(?=\{\s*+(?:(?:[\w-]++[ \t]*+=|#).*+\s*+){0,100}+"[^"\n]*+"[ \t]*+=)', re.M
        ),
        b"=",
    ),
)


def insertions(data: bytes) -> list[Insertion]:
    """Candidates only: one may lie inside a string."""
    return sorted(
        Insertion(match.end(), text) for pattern, text in _REPAIRS for match in pattern.finditer(data)
    )


def inserted(data: bytes, chosen: Sequence[Insertion]) -> tuple[bytes, list[int]]:
    """The new text, and where in it each insertion starts."""
    result, starts, offset = bytearray(), [], 0
    for insertion in chosen:
        result += data[offset : insertion.offset]
        starts.append(len(result))
        result += insertion.text
        offset = insertion.offset
    return bytes(result + data[offset:]), starts
