"""Functions of time and of chance."""

import re
from collections.abc import Callable

from auditor.hcl.marks import Impure, settled
from auditor.hcl.values import Value, marks_of, unknown_from
from auditor.model.unknown import UNKNOWN


def _impure(name: str) -> Callable[..., Value]:
    return lambda *arguments: Value(UNKNOWN, settled(marks_of(arguments)) | {Impure(name)})


def _formatdate(layout: Value, time: Value) -> Value:
    """Two runs can share a date and an hour, so only minutes and seconds make the result new each time."""
    result = unknown_from(layout, time)
    if isinstance(layout.data, str) and re.search("[ms]", re.sub("'[^']*'", "", layout.data)):
        return result.marked(settled(time.marks))
    return result


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _impure(name) for name in ("bcrypt", "plantimestamp", "timestamp", "uuid")},
    "formatdate": _formatdate,
    "timeadd": lambda time, duration: Value(UNKNOWN, settled(marks_of((time, duration)))),
}
