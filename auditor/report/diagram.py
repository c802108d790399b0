"""Lays out a finding's chain as a tree: the cause at the top, and under each box what needs it."""

from dataclasses import dataclass

from auditor.model.finding import Finding, Link
from auditor.report.terminal import NAME_HEAD, neutralise, shorten

BOX_WIDTH = 560
BOX_HEIGHT = 44
_INDENT = 36
_ROW = BOX_HEIGHT + 10
_TOP = 22
_MAX_CHARACTERS = 75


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
    """SVG paths, each from a box to the one that it needs."""


def draw(finding: Finding) -> Diagram:
    """One row for each link, indented by its depth."""
    boxes, arrows = [], []
    above: list[Box] = []
    for row, link in enumerate(finding.chain):
        del above[link.depth :]
        box = _box(link, len(above), row)
        if above:
            arrows.append(_arrow(box, above[-1]))
        above.append(box)
        boxes.append(box)
    return Diagram(
        width=max((box.x for box in boxes), default=0) + BOX_WIDTH,
        height=_TOP + len(boxes) * _ROW,
        headings=((0, "The cause, and what depends on it"),),
        boxes=tuple(boxes),
        arrows=tuple(arrows),
    )


def _box(link: Link, depth: int, row: int) -> Box:
    what = f"{link.object} {link.note}".strip()
    lines = filter(None, (what, ", ".join(owner.address for owner in link.owners)))
    return Box(
        kind="dependant" if depth else "object",
        x=depth * _INDENT,
        y=_TOP + row * _ROW,
        lines=tuple(shorten(neutralise(line), _MAX_CHARACTERS, NAME_HEAD) for line in lines),
        full_text="\n".join((what, *map(str, link.owners))),
    )


def _arrow(source: Box, needed: Box) -> str:
    x, y = needed.x + _INDENT // 2, needed.y + BOX_HEIGHT
    return f"M{source.x} {source.y + BOX_HEIGHT // 2}H{x}V{y}m-4 6l4 -6l4 6"
