"""What the provider cannot read back of records and zones."""

from auditor.model.attributes import Attributes, block, blocks, text
from auditor.model.names import canonical_name
from auditor.model.unknown import is_known
from auditor.services.quirk import KEPT, Context, Quirk
from auditor.services.route53.resources import KEEPS_DUALSTACK
from auditor.terraform.snippets import ignore_changes

UNESCAPES_ALIASES = (5, 44, 0)


def _with_dualstack(alias: Attributes, context: Context) -> object:
    stored = canonical_name(text(block(context.stored, "alias"), "name"))
    return stored if stored == f"dualstack.{canonical_name(text(alias, 'name'))}" else KEPT


def _with_associated_vpcs(zone: Attributes, context: Context) -> object:
    inline = blocks(zone, "vpc")
    others = context.associated_vpcs - {text(vpc, "vpc_id") for vpc in inline}
    known = is_known([vpc.get("vpc_id") for vpc in inline])
    return (
        [*inline, *({"vpc_id": vpc_id} for vpc_id in sorted(others))] if inline and others and known else KEPT
    )


RECORD_QUIRKS = [
    Quirk(
        inside=("alias",),
        attribute="name",
        reads_back=lambda alias, _: (
            text(alias, "name").replace("*", "\\052") if "*" in text(alias, "name") else KEPT
        ),
        fixed_in=UNESCAPES_ALIASES,
        cause="Route 53 returns the * of an alias target as \\052, and the provider compares it as written",
        edit='Write the escape yourself: replace(NAME, "*", "\\\\052").',
    ),
    Quirk(
        inside=("alias",),
        attribute="name",
        reads_back=_with_dualstack,
        since=KEEPS_DUALSTACK,
        only_if="whatever added dualstack. adds it again, as the console does on every edit",
        cause=(
            "the live target has a dualstack. prefix that the configuration lacks, and the provider counts it"
        ),
        edit='Write the prefix yourself: "dualstack.${NAME}".',
    ),
]

ZONE_QUIRKS = [
    Quirk(
        attribute="name",
        reads_back=lambda zone, _: text(zone, "name").lower(),
        cause="Route 53 stores a zone's name in lower case, and the provider compares it as written",
        edit="Write the name in lower case, or wrap it in lower().",
    ),
    Quirk(
        attribute="vpc",
        reads_back=_with_associated_vpcs,
        cause=(
            "the zone's vpc blocks are exclusive, so it detaches the VPCs that association resources attach"
        ),
        edit="Have the zone ignore its VPCs.",
        snippet=ignore_changes("vpc"),
    ),
]
