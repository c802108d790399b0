"""Tolerant reading of Terraform attributes, which old states hold as strings and plans as unknowns."""

from typing import Any

from auditor.model.unknown import UNKNOWN

Attributes = dict[str, Any]


def text(attributes: Attributes, name: str) -> str:
    """Empty if absent, null or unknown."""
    value = attributes.get(name)
    if type(value) is str:
        return value
    return str(value) if isinstance(value, (str, int, float)) else ""


def flag(attributes: Attributes, name: str) -> bool:
    """False if absent, null or unknown."""
    return attributes.get(name) in (True, "true", "1")


def texts(attributes: Attributes, name: str) -> list[str]:
    """The members that are known."""
    value = attributes.get(name)
    return [str(item) for item in value if isinstance(item, (str, int))] if isinstance(value, list) else []


def blocks(attributes: Attributes, name: str) -> list[Attributes]:
    """Nested blocks. JSON configuration may give one as a map, and state holds an empty one as null."""
    return as_blocks(attributes.get(name))


def as_blocks(value: object) -> list[Attributes]:
    if isinstance(value, list) and value:
        return [item or {} for item in value if item is None or isinstance(item, dict)]
    return [value] if isinstance(value, dict) else []


def block(attributes: Attributes, name: str) -> Attributes:
    """The one nested block, or an empty one."""
    return next(iter(blocks(attributes, name)), {})


def is_set(attributes: Attributes, name: str) -> bool:
    """Whether it is known to be other than its zero value, which is how the provider tells."""
    value = attributes.get(name)
    return value is not UNKNOWN and value not in (None, "", "0", "false", 0, [], {})


def mentions(value: object, needle: str) -> bool:
    """Whether the string is anywhere among the values."""
    if isinstance(value, dict):
        return any(mentions(item, needle) for item in value.values())
    if isinstance(value, list):
        return any(mentions(item, needle) for item in value)
    return value == needle
