"""Read an argument as the provider does when it builds a request: a zero value is not sent.

Each function gives None for what is not sent, and UNKNOWN for what is not yet known.
"""

from collections.abc import Callable
from typing import Any

from auditor.model.attributes import Attributes, blocks, flag, is_set
from auditor.model.unknown import UNKNOWN
from auditor.services.request import Members
from auditor.services.tags import tag_map
from auditor.terraform.change import Change


def arguments_of(change: Change, *needed: str) -> Attributes:
    """What a change wants. A needed argument that a plan or a state lacks is unknown, and not left out."""
    unwritten = dict.fromkeys(change.unwritten)
    if change.from_config:
        return change.after | unwritten
    return dict.fromkeys(needed, UNKNOWN) | change.after | unwritten


def sent_text(attributes: Attributes, name: str) -> Any:
    value = attributes.get(name)
    if value is UNKNOWN:
        return UNKNOWN
    return None if value in (None, "") else str(value)


def sent_number(attributes: Attributes, name: str, *, even_zero: bool = False) -> Any:
    value = sent_text(attributes, name)
    if value is None or value is UNKNOWN:
        return value
    try:
        number = int(float(value))
    except (ValueError, OverflowError):
        return UNKNOWN
    return number if number or even_zero else None


def sent_flag(attributes: Attributes, name: str) -> Any:
    if attributes.get(name) is UNKNOWN:
        return UNKNOWN
    return flag(attributes, name) or None


def sent_set(attributes: Attributes, name: str) -> Any:
    """A set of strings. Unknown members stay, though any two of them may turn out to be one."""
    value = attributes.get(name)
    if not isinstance(value, list):
        return UNKNOWN if value is UNKNOWN or is_set(attributes, name) else None
    members = (item if item is UNKNOWN else str(item) for item in value if item is not None)
    return list(dict.fromkeys(members)) or None


def sent_blocks(attributes: Attributes, name: str, build: Callable[[Attributes], Any]) -> Any:
    value = attributes.get(name)
    if value is UNKNOWN or (isinstance(value, list) and UNKNOWN in value):
        return UNKNOWN
    return [build(block) for block in blocks(attributes, name)] or None


def sent_block(attributes: Attributes, name: str, build: Callable[[Attributes], Any]) -> Any:
    built = sent_blocks(attributes, name, build)
    return built[0] if isinstance(built, list) else built


def sent_tags(attributes: Attributes) -> list[Members] | None:
    """The tags that are known. The provider sends none whose key begins with `aws:`."""
    tags: Attributes = {}
    for name in ("tags_all", "tags"):
        found = tag_map(attributes.get(name))
        if found is not UNKNOWN:
            tags |= found
    return [{"Key": key, "Value": value} for key, value in tags.items() if not key.startswith("aws:")] or None
