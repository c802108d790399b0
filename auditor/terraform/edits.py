"""Whether what is written for a resource of any type surely differs from its state.

A provider may fold the spelling of any text, so only what none of them folds is compared.
"""

from collections.abc import Mapping
from typing import Any

from auditor.model.attributes import Attributes
from auditor.model.unknown import is_known

TRIGGERS = {
    "terraform_data": "triggers_replace",
    "null_resource": "triggers",
    "time_static": "triggers",
    "time_sleep": "triggers",
    "random_id": "keepers",
    "random_pet": "keepers",
    "random_string": "keepers",
    "random_uuid": "keepers",
}
"""Resources that exist to be replaced, each with the argument that does it."""

_PLAIN = ("comment", "description", "force_destroy", "tags")


def is_triggered(kind: str, written: Mapping[str, Any], stored: Attributes) -> bool:
    return kind in TRIGGERS and _differs(TRIGGERS[kind], written, stored)


def edited(kind: str, written: Mapping[str, Any], stored: Attributes) -> set[str]:
    """The arguments that surely call for an update in place."""
    names = ("input",) if kind == "terraform_data" else _PLAIN
    return {name for name in names if written.get(name) is not None and _differs(name, written, stored)}


def _differs(name: str, written: Mapping[str, Any], stored: Attributes) -> bool:
    value = written.get(name)
    return name in stored and is_known(value) and _plain(value) != _plain(stored[name])


def _plain(value: object) -> object:
    """Without the types that a state adds, and the empty values that it may drop."""
    if isinstance(value, dict):
        if value.keys() == {"value", "type"}:
            return _plain(value["value"])
        return {name: plain for name, item in value.items() if (plain := _plain(item))} or ""
    if isinstance(value, list):
        return sorted((_plain(item) for item in value), key=str) or ""
    if isinstance(value, bool):
        return "true" if value else ""
    return "" if value in (None, "false") else str(value)
