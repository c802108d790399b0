"""Text for terminals: made harmless, wrapped, and coloured."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Style = Literal["bold", "dim", "red", "yellow", "green", "cyan"]

DEFAULT_WIDTH = 110
# A name's end says more than its start: it has a record's domain and an address's key.
NAME_HEAD = 0.2
_MIN_WIDTH = 40
_MAX_PROSE_WIDTH = 110
_MIN_COLUMN = 20
_COLUMN_GAP = 2
_MAX_CELL_LINES = 8
_JOINT = re.compile(r"(?<=[ ./:])|(?=\[)")
_BETWEEN_WORDS = re.compile(r"(?<=\w[_-])")
_ELLIPSIS = "..."
_CODES: dict[Style, str] = {
    "bold": "1",
    "dim": "2",
    "red": "1;31",
    "yellow": "1;33",
    "green": "1;32",
    "cyan": "36",
}
# Controls, line separators, bidirectional and invisible marks, and halves of surrogate pairs.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def neutralise(text: str) -> str:
    """One line that cannot move the cursor, reorder text or hide any: such characters are spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def neutralise_lines(text: str) -> str:
    """The same for text whose line breaks are ours."""
    return "\n".join(map(neutralise, text.split("\n")))


def shorten(text: str, width: int, head: float = 0.5) -> str:
    """Cuts from the middle, since names and addresses differ at their ends. `head` is the start's share."""
    if len(text) <= width:
        return text
    kept = width - len(_ELLIPSIS)
    start = int(kept * head)
    return text[:start] + _ELLIPSIS + text[len(text) - (kept - start) :]


@dataclass(frozen=True, slots=True)
class Terminal:
    """Lays text out. Every method but `paint` neutralises what it is given."""

    width: int | None = None
    colour: bool = False

    @property
    def columns(self) -> int:
        return max(self.width or DEFAULT_WIDTH, _MIN_WIDTH)

    def paint(self, text: str, style: Style | None) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.colour and style and text else text

    def wrap(self, text: str, prefix: str = "", style: Style | None = None) -> list[str]:
        """Later lines hang under the first. A long name is left whole, so that it can be copied."""
        room = max(min(self.columns, _MAX_PROSE_WIDTH) - len(prefix), 1)
        lines = textwrap.wrap(neutralise(text), room, break_long_words=False, break_on_hyphens=False)
        hanging = re.sub(r"[^|]", " ", prefix)  # a tree's upright lines go on
        return [(hanging if n else prefix) + self.paint(line, style) for n, line in enumerate(lines)]

    def facts(self, facts: Sequence[tuple[str, str]], indent: str = "  ") -> list[str]:
        """Labels on the left, with their values aligned."""
        label_width = max((len(label) for label, _ in facts), default=0) + _COLUMN_GAP
        return [
            line for label, value in facts for line in self.wrap(value, indent + label.ljust(label_width))
        ]

    def verbatim(self, text: str, indent: str = "  ") -> list[str]:
        """Something to paste: never wrapped, and not indented where that would break a here-document."""
        margin = "" if "<<" in text else indent
        lines = neutralise_lines(text.strip("\n")).split("\n")
        return [margin + self.paint(line, "cyan") if line else "" for line in lines]

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
        """Two lines of header, then the rows.

        To fit the width it wraps the widest columns, and then drops columns from the right.
        """
        from tabulate import tabulate

        cells = [[neutralise(cell) for cell in row] for row in rows]
        # tabulate keeps two spaces beside each header.
        wanted = [max([len(name) + 2, *(len(row[n]) for row in cells)]) for n, name in enumerate(headers)]
        widths = _fit(wanted, self.columns)
        fitted = [[_folded(cell, width) for cell, width in zip(row, widths, strict=False)] for row in cells]
        lines = tabulate(fitted, headers[: len(widths)], disable_numparse=True).split("\n")
        return [line.rstrip() for line in lines]


def _folded(cell: str, width: int) -> str:
    """On as many lines as it takes, broken where a name has a joint. Only a huge cell is cut."""
    if len(cell) <= width:
        return cell
    lines = [""]
    for piece in _pieces(shorten(cell, _MAX_CELL_LINES * width, NAME_HEAD), width):
        if len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def _pieces(text: str, width: int) -> Iterator[str]:
    """Split at the joints. What is still too wide is split between its words, and at last anywhere."""
    for piece in _JOINT.split(text):
        words = [piece] if len(piece) <= width else _BETWEEN_WORDS.split(piece)
        for word in words:
            yield from (word[start : start + width] for start in range(0, len(word), width))


def _fit(wanted: list[int], available: int) -> list[int]:
    def total(widths: list[int], cap: int) -> int:
        return sum(min(width, cap) + _COLUMN_GAP for width in widths) - _COLUMN_GAP

    while len(wanted) > 1 and total(wanted, _MIN_COLUMN) > available:
        wanted = wanted[:-1]
    cap = min(max(wanted), available)
    while total(wanted, cap) > available:
        cap -= 1
    return [min(width, cap) for width in wanted]
