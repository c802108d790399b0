"""Lays out a deletion as three columns: the owners, the object, and what needs it."""

from dataclasses import dataclass
from itertools import pairwise

from auditor.model.finding import Finding
from auditor.report.finding_text import other_owners, subject
from auditor.report.terminal import NAME_HEAD, neutralise, shorten

BOX_WIDTH = 276
BOX_HEIGHT = 44
_GAP = 56
_ROW = BOX_HEIGHT + 10
_TOP = 22
_MAX_BOXES = 4
_MAX_CHARACTERS = 36

Label = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Box:
    kind: str
    x: int
    y: int
    lines: tuple[str, ...]
    full_text: str


@dataclass(frozen=True, slots=True)
class Diagram:
    width: int
    height: int
    headings: tuple[tuple[int, str], ...]
    boxes: tuple[Box, ...]
    arrows: tuple[str, ...]
    """SVG paths, each from a box on the left to one on its right."""


def draw(finding: Finding) -> Diagram:
    owners = [(finding.address, finding.state or "")] if finding.address else []
    owners += [(owner.address, owner.state) for owner in other_owners(finding)]
    columns = {
        ("owner", "Owned by"): _capped(owners),
        ("object", "Deleted"): [(subject(finding), finding.zone or "")],
        ("dependant", "Needed by"): _capped([_in_two(name) for name in finding.dependants]),
    }
    filled = {title: labels for title, labels in columns.items() if labels}
    rows = max(map(len, filled.values()))
    placed = [_column(kind, n, labels, rows) for n, ((kind, _), labels) in enumerate(filled.items())]
    return Diagram(
        width=len(placed) * (BOX_WIDTH + _GAP) - _GAP,
        height=_TOP + rows * _ROW,
        headings=tuple((boxes[0].x, heading) for boxes, (_, heading) in zip(placed, filled, strict=True)),
        boxes=tuple(box for boxes in placed for box in boxes),
        arrows=tuple(_arrow(a, b) for left, right in pairwise(placed) for a in left for b in right),
    )


def _in_two(name: str) -> Label:
    """Too long for one line, a name continues on the second, after a separator if it has one."""
    if len(name) <= _MAX_CHARACTERS:
        return name, ""
    head, space, _ = name[: _MAX_CHARACTERS + 1].rpartition(" ")
    if space and len(name) - len(head) - 1 <= _MAX_CHARACTERS:
        return head, name[len(head) + 1 :]
    cut = 1 + max(name.rfind(separator, 0, _MAX_CHARACTERS) for separator in " :/.") or _MAX_CHARACTERS
    return name[:cut].rstrip(), name[cut:]


def _capped(labels: list[Label]) -> list[Label]:
    if len(labels) <= _MAX_BOXES:
        return labels
    return [*labels[: _MAX_BOXES - 1], (f"and {len(labels) - _MAX_BOXES + 1:,} more", "")]


def _column(kind: str, position: int, labels: list[Label], rows: int) -> list[Box]:
    top = _TOP + (rows - len(labels)) * _ROW // 2
    return [
        Box(
            kind=kind,
            x=position * (BOX_WIDTH + _GAP),
            y=top + row * _ROW,
            lines=tuple(shorten(neutralise(line), _MAX_CHARACTERS, NAME_HEAD) for line in label if line),
            full_text="\n".join(filter(None, label)),
        )
        for row, label in enumerate(labels)
    ]


def _arrow(source: Box, target: Box) -> str:
    x1, y1 = source.x + BOX_WIDTH, source.y + BOX_HEIGHT // 2
    x2, y2 = target.x, target.y + BOX_HEIGHT // 2
    middle = (x1 + x2) // 2
    return f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2 - 8} {y2}H{x2}m-6 -4l6 4l-6 4"
