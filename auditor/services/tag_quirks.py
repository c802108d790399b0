"""What the provider cannot read back of any type's tags."""

from auditor.model.attributes import Attributes
from auditor.services.quirk import KEPT, Context, Quirk
from auditor.services.tags import tag_map


def _without_default_tags(resource: Attributes, context: Context) -> object:
    tags, defaults = tag_map(resource.get("tags")), context.default_tags
    if not isinstance(tags, dict) or not isinstance(defaults, dict):
        return KEPT
    own = {
        key: value for key, value in tags.items() if not isinstance(value, str) or defaults.get(key) != value
    }
    return KEPT if own == tags else own


_DEFAULT_TAGS = Quirk(
    attribute="tags",
    reads_back=_without_default_tags,
    since=(3, 38, 0),
    fixed_in=(5, 0, 0),
    cause="the provider leaves out of `tags` any tag that default_tags sets to the same value",
    edit="Delete the tags that repeat default_tags.",
)

TAG_QUIRKS = (_DEFAULT_TAGS,)
