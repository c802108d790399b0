"""Turns a report into text, with one module for each format."""

from collections.abc import Sequence
from importlib import import_module

from auditor.model.report import Report
from auditor.model.settings import Format


def render(
    report: Report,
    format: Format,
    *,
    width: int | None = None,
    colour: bool = False,
    columns: Sequence[str] = (),
) -> str:
    """`width` and `colour` bear on the table, and `columns` on the CSV.

    A format's libraries load only when it is asked for.
    """
    options: dict[Format, dict[str, object]] = {
        "table": {"width": width, "colour": colour},
        "csv": {"columns": columns},
    }
    text: str = import_module(f"{__name__}.{format}").render(report, **options.get(format, {}))
    return text
