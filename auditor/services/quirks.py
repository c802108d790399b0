"""Every quirk, by resource type."""

from auditor.model.attributes import Attributes
from auditor.services import catalog
from auditor.services.acm.quirks import CERTIFICATE_QUIRKS
from auditor.services.cloudfront.quirks import DISTRIBUTION_QUIRKS
from auditor.services.quirk import KEPT, Context, Quirk
from auditor.services.route53.quirks import RECORD_QUIRKS, ZONE_QUIRKS
from auditor.services.s3.quirks import BUCKET_QUIRKS, REPLICATION_QUIRKS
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

QUIRKS: dict[str, list[Quirk]] = {
    catalog.RECORD.name: RECORD_QUIRKS,
    catalog.ZONE.name: [*ZONE_QUIRKS, _DEFAULT_TAGS],
    catalog.HEALTH_CHECK.name: [_DEFAULT_TAGS],
    catalog.CERTIFICATE.name: [*CERTIFICATE_QUIRKS, _DEFAULT_TAGS],
    catalog.DISTRIBUTION.name: [*DISTRIBUTION_QUIRKS, _DEFAULT_TAGS],
    catalog.BUCKET.name: [*BUCKET_QUIRKS, _DEFAULT_TAGS],
    catalog.REPLICATION.name: REPLICATION_QUIRKS,
}


def impure_quirk(function: str) -> Quirk:
    """Here it is the wanted value that never stays the same."""
    return Quirk(
        attribute="",
        reads_back=lambda _holder, _context: KEPT,
        is_impure=True,
        cause=f"{function} gives a new value on every run",
        edit=(
            "Use a value that stays, such as that of a time_static "
            "or random_uuid resource, or add it to ignore_changes."
        ),
    )
