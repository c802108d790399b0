"""Spell a resource's arguments as the provider sends them, by the schema that names both spellings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from auditor.model.attributes import Attributes, blocks
from auditor.model.schema import Block, Blocks, Field, Flag, Number, Schema, SecretText, Text, TextSet
from auditor.model.unknown import UNKNOWN
from auditor.services.request import Members
from auditor.services.rules import Rule


def members_sent(schema: Schema, attributes: Attributes, *, drops_empty: bool = False) -> Members:
    """Unlike canonical values, these keep the user's spelling, repetitions and blocks that do nothing.

    Where the provider `drops_empty` values, they are None, and so are missed if the API requires them.
    """
    members: Members = {}
    for field in schema.fields:
        value = _sent(field, attributes, drops_empty)
        if value is None and not (drops_empty and isinstance(field, (Text, TextSet))):
            continue
        holder = members
        for name in field.steps[:-1]:
            holder = holder.setdefault(name, {})
        holder[field.steps[-1]] = value
    return members


def _sent(field: Field, attributes: Attributes, drops_empty: bool) -> Any:
    """None for a member that is left out, or sent empty."""
    value = attributes.get(field.name)
    if isinstance(field, SecretText):
        return None
    if value is UNKNOWN:
        return UNKNOWN
    if isinstance(field, (Block, Blocks)):
        return _nested(field, attributes, drops_empty)
    if isinstance(field, (Number, Flag)):
        return field.from_terraform(attributes, from_config=True)
    if isinstance(field, TextSet):
        return _list(field, value)
    if value is None or value == "":
        return field.default or None
    return str(value)


def _nested(field: Block | Blocks, attributes: Attributes, drops_empty: bool) -> Any:
    written = attributes.get(field.name)
    if written == []:
        return None
    if isinstance(written, list) and UNKNOWN in written:
        return UNKNOWN
    found = [
        members_sent(field.schema, item, drops_empty=drops_empty) for item in blocks(attributes, field.name)
    ]
    if not found:
        return None
    return found if isinstance(field, Blocks) else found[0]


def _list(field: TextSet, value: object) -> list[Any] | None:
    if not isinstance(value, list) or not value:
        return None
    # The provider drops empty members, and Terraform the repeated ones of a set.
    known = dict.fromkeys(str(item) for item in value if item is not UNKNOWN and item not in (None, ""))
    items = [*known, *(item for item in value if item is UNKNOWN)]
    if field.member:
        return [{field.member: item} for item in items] or None
    return items or None


def arguments_of(schema: Schema) -> dict[str, str]:
    """The argument behind each member of the API, at any depth."""
    found: dict[str, str] = {}
    for field in schema.fields:
        if isinstance(field, Block | Blocks):
            found |= arguments_of(field.schema)
        found[field.api.partition(".")[0]] = field.name
    return found


def inside(path: str, rules: Sequence[Rule], attribute: str | None = None) -> list[Rule]:
    """The rules, for the structures at a path. Those that name no attribute get this one."""
    return [
        replace(rule, at=f"{path}.{rule.at}".rstrip("."), attribute=rule.attribute or attribute)
        for rule in rules
    ]


def listed(culprits: Iterable[object]) -> str:
    """What a rule returns to name its culprits. Empty if there are none."""
    return ", ".join(sorted(set(map(str, culprits))))


def matching(pattern: re.Pattern[str], names: Iterable[str]) -> str:
    return listed(name for name in names if pattern.fullmatch(name))


def repeated(values: Iterable[object]) -> str:
    return listed(value for value, count in Counter(values).items() if count > 1)
