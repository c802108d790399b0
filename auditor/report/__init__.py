"""Turns a report into text, with one module for each format."""

from importlib import import_module

from auditor.model.report import Report
from auditor.model.settings import Format


def render(report: Report, format: Format, *, width: int | None = None, colour: bool = False) -> str:
    """`width` and `colour` bear on the table alone. A format's libraries load only when it is asked for."""
    options = {"width": width, "colour": colour} if format == "table" else {}
    text: str = import_module(f"{__name__}.{format}").render(report, **options)
    return text
