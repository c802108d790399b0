"""Tags, which every service spells alike."""

from collections.abc import Iterable, Mapping
from typing import Any

from auditor.model.attributes import Attributes, texts
from auditor.model.presence import Missing, Reading
from auditor.model.unknown import UNKNOWN

_RESERVED_PREFIX = "aws:"


def tag_map(value: object) -> Any:
    if value is UNKNOWN:
        return UNKNOWN
    if isinstance(value, list):  # Terraform 0.11 lets a map be written as a block
        value = value[0] if value else {}
        if isinstance(value, str):  # in state format 1, a map whose keys are all numbers reads as a list
            return UNKNOWN
    if not isinstance(value, dict):
        return {}
    return {key: _tag_text(item) for key, item in value.items() if item is not None}


def _tag_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is UNKNOWN else str(value)


def tags_from_terraform(attributes: Attributes, from_config: bool) -> Any:
    """All that the resource carries, the provider's default tags included."""
    if from_config or not attributes.keys() & {"tags", "tags_all"}:
        return UNKNOWN
    own, merged = tag_map(attributes.get("tags")), tag_map(attributes.get("tags_all"))
    return UNKNOWN if own is UNKNOWN or merged is UNKNOWN else _unreserved(merged | own)


def tags_from_api(tags: Reading[Iterable[Mapping[str, str]]]) -> Any:
    if isinstance(tags, Missing):
        return UNKNOWN
    return _unreserved({tag["Key"]: tag.get("Value", "") for tag in tags})


def _unreserved(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not key.startswith(_RESERVED_PREFIX)}


def is_ignored(key: str, ignore_tags: Attributes) -> bool:
    """Whether a provider's `ignore_tags` block hides a tag."""
    return key in texts(ignore_tags, "keys") or key.startswith(tuple(texts(ignore_tags, "key_prefixes")))
