"""What the provider cannot read back of any type's tags."""

from collections.abc import Callable

from auditor.model.attributes import Attributes
from auditor.services.quirk import KEPT, Context, Quirk
from auditor.services.tags import is_ignored, tag_map

_TAGS_ALL_ADDED, _TAGGING_REWRITTEN = (3, 38, 0), (5, 0, 0)


def _without(lost: Callable[[str, object, Context], bool]) -> Callable[[Attributes, Context], object]:
    """What is read back where the tags that `lost` picks are not."""

    def reads_back(resource: Attributes, context: Context) -> object:
        tags = tag_map(resource.get("tags"))
        if not isinstance(tags, dict):
            return KEPT
        kept = {key: value for key, value in tags.items() if not lost(key, value, context)}
        return KEPT if len(kept) == len(tags) else kept

    return reads_back


def _repeats_default(key: str, value: object, context: Context) -> bool:
    defaults = context.default_tags
    return isinstance(defaults, dict) and isinstance(value, str) and defaults.get(key) == value


def _with_old_values(resource: Attributes, context: Context) -> object:
    """An update leaves a tag as it was, or absent, where its new value is empty."""
    tags, stored = tag_map(resource.get("tags")), tag_map(context.stored.get("tags"))
    if not context.stored or not isinstance(tags, dict) or not isinstance(stored, dict):
        return KEPT
    unsent = [key for key, value in tags.items() if value == "" and stored.get(key) != ""]
    return tags | {key: stored.get(key, "(no such tag)") for key in unsent} if unsent else KEPT


TAG_QUIRKS = (
    Quirk(
        attribute="tags",
        reads_back=_without(_repeats_default),
        since=_TAGS_ALL_ADDED,
        fixed_in=_TAGGING_REWRITTEN,
        cause="the provider leaves out of `tags` any tag that default_tags sets to the same value",
        edit="Delete the tags that repeat default_tags.",
    ),
    Quirk(
        attribute="tags",
        reads_back=_without(lambda key, _value, context: is_ignored(key, context.ignored_tags)),
        cause="the provider never reads back a tag that its ignore_tags names",
        edit="Delete the tag from the resource, or its key from ignore_tags.",
    ),
    Quirk(
        attribute="tags",
        reads_back=_without(lambda key, _value, _context: key.startswith("aws:")),
        cause="the provider neither sends nor reads back a tag whose key begins with aws:",
        edit="Delete the tag, or give it another key.",
    ),
    Quirk(
        attribute="tags",
        reads_back=_with_old_values,
        since=_TAGS_ALL_ADDED,
        fixed_in=_TAGGING_REWRITTEN,
        cause="the provider does not send a tag that is added with an empty value, or changed to one",
        edit="Give the tag a value, or delete it.",
    ),
)
