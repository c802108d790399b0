"""Unflatten the attributes of state formats 1 to 3. Values stay strings, as they were stored."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

# A list is indexed by position and a set by hash, which has a tilde while a member is unknown.
_INDEX = re.compile(r"~?-?[0-9]{1,20}")
_DEEPEST = 32


def unflatten(flat: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    values: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in flat.items():
        head, dot, rest = key.partition(".")
        if dot and depth < _DEEPEST:
            nested[head][rest] = value
        else:
            values[key] = value
    return values | {name: _collection(members, depth + 1) for name, members in nested.items()}


def _collection(flat: dict[str, Any], depth: int) -> Any:
    members = {key: value for key, value in flat.items() if key not in ("#", "%")}
    if flat.get("#") == "0":
        return []
    # Format 1 counts maps with `#` too, so only the keys tell a map from a list. A map's keys may hold dots.
    if "%" in flat or not all(_INDEX.fullmatch(key.partition(".")[0]) for key in members):
        return members
    items: dict[str, Any] = defaultdict(dict)
    for key, value in sorted(members.items(), key=lambda member: "." not in member[0]):
        index, dot, rest = key.partition(".")
        if dot:
            items[index][rest] = value
        else:
            items[index] = value
    in_order = (items[index] for index in sorted(items, key=lambda index: int(index.lstrip("~"))))
    return [unflatten(item, depth) if isinstance(item, dict) else item for item in in_order]
