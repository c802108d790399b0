"""Lays out a finding's chain as a tree: the cause at the top, and under each box what needs it."""

import textwrap
from dataclasses import dataclass

from auditor.model.finding import Finding, Link
from auditor.report.finding_text import owners_of
from auditor.report.terminal import neutralise, shorten

BOX_WIDTH = 720
LINE_HEIGHT = 16
_PADDING = 12
_GAP = 10
_INDENT = 36
_TOP = 22
_COLUMNS = 96
_MAX_TEXT = 3 * _COLUMNS


@dataclass(frozen=True, slots=True)
class Box:
    kind: str
    x: int
    y: int
    height: int
    lines: tuple[str, ...]
    full_text: str


@dataclass(frozen=True, slots=True)
class Diagram:
    width: int
    height: int
    boxes: tuple[Box, ...]
    arrows: tuple[str, ...]
    """SVG paths, each from a box to the one that it needs."""


def draw(finding: Finding) -> Diagram:
    """One row for each link, indented by its depth."""
    boxes, arrows = [], []
    above: list[Box] = []
    y = _TOP
    for link in finding.chain:
        del above[link.depth :]
        box = _box(link, finding, len(above), y)
        y += box.height + _GAP
        if above:
            arrows.append(_arrow(box, above[-1]))
        above.append(box)
        boxes.append(box)
    return Diagram(
        width=max((box.x for box in boxes), default=0) + BOX_WIDTH,
        height=y,
        boxes=tuple(boxes),
        arrows=tuple(arrows),
    )


def _box(link: Link, finding: Finding, depth: int, y: int) -> Box:
    what = f"{link.object} {link.note}".strip()
    texts = (what, owners_of(link, finding))
    lines = [line for text in texts for line in textwrap.wrap(shorten(neutralise(text), _MAX_TEXT), _COLUMNS)]
    return Box(
        kind="dependant" if depth else "object",
        x=depth * _INDENT,
        y=y,
        height=_PADDING + len(lines) * LINE_HEIGHT,
        lines=tuple(lines),
        full_text="\n".join((what, *map(str, link.owners))),
    )


def _arrow(source: Box, needed: Box) -> str:
    x, y = needed.x + _INDENT // 2, needed.y + needed.height
    return f"M{source.x} {source.y + source.height // 2}H{x}V{y}m-4 6l4 -6l4 6"
