"""Every quirk, by resource type."""

from auditor.services.catalog import ROWS
from auditor.services.quirk import impure_quirk

__all__ = ["QUIRKS", "impure_quirk"]

QUIRKS = {name: row.quirks for name, row in ROWS.items()}
