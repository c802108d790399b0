"""tfaudit as a library. docs/library.md describes these names; everything else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from auditor.version import __version__

if TYPE_CHECKING:
    from auditor.api import render, scan
    from auditor.checks.base import Check, Evidence, Resource
    from auditor.model.errors import TfauditError
    from auditor.model.finding import Confidence, Finding, Outcome, Severity
    from auditor.model.report import Report

__all__ = [
    "Check",
    "Confidence",
    "Evidence",
    "Finding",
    "Outcome",
    "Report",
    "Resource",
    "Severity",
    "TfauditError",
    "__version__",
    "render",
    "scan",
]

_HOMES = {
    "api": ("render", "scan"),
    "checks.base": ("Check", "Evidence", "Resource"),
    "model.errors": ("TfauditError",),
    "model.finding": ("Confidence", "Finding", "Outcome", "Severity"),
    "model.report": ("Report",),
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `tfaudit --help` stays quick."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
