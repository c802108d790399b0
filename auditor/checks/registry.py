"""The checks that a run has: the built-in ones, and those that other packages register."""

import difflib
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points

from auditor.checks.base import Check
from auditor.model.errors import TfauditError
from auditor.model.patterns import matches

ENTRY_POINT_GROUP = "tfaudit.checks"


def all_checks(extra: Sequence[Check] = ()) -> list[Check]:
    built_in = import_module(f"{__package__}.built_in").BUILT_IN
    found = [*built_in, *map(_load, _registered(*sys.path)), *extra]
    slugs = [check.slug for check in found]
    if repeated := next((slug for slug in slugs if slugs.count(slug) > 1), None):
        raise TfauditError(f"Two checks are called {repeated}. Rename your own.")
    return found


def chosen(checks: Sequence[Check], patterns: Sequence[str]) -> list[Check]:
    """A pattern that matches nothing is an error, since an audit with no checks must never pass."""
    slugs = [check.slug for check in checks]
    for pattern in patterns:
        if not any(matches(pattern, slug) for slug in slugs):
            close = difflib.get_close_matches(pattern, slugs, n=1)
            suggestion = f"Did you mean {close[0]}? " if close else ""
            raise TfauditError(f"There is no check {pattern!r}. {suggestion}`tfaudit checks` lists them.")
    return [check for check in checks if not patterns or any(matches(p, check.slug) for p in patterns)]


@cache
def _registered(*_search_path: str) -> tuple[EntryPoint, ...]:
    """Finding these reads a file of every installed package, so it is done once for each search path."""
    return tuple(entry_points(group=ENTRY_POINT_GROUP))


def _load(entry: EntryPoint) -> Check:
    try:
        check = entry.load()
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise TfauditError(
            f"The check {entry.value} cannot be loaded ({cause}). Repair or uninstall it."
        ) from None
    if not isinstance(check, Check):
        raise TfauditError(f"The entry point {entry.value} is not an auditor.Check. Repair or uninstall it.")
    return check
