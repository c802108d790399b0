"""Edits to a stack. Each is a function with `@edit`, and returns what it did, or None if it does not fit."""

from . import any_block, cdn, dns, replication, zones  # noqa: F401
from .draft import EDITS, Draft

__all__ = ["EDITS", "Draft"]
