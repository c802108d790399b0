"""What the provider cannot read back of a certificate. Each of these replaces it."""

from auditor.model.attributes import Attributes, text, texts
from auditor.model.unknown import is_known
from auditor.services.acm.resources import NAMES_ARE_A_SET, NAMES_HOLD_THE_DOMAIN
from auditor.services.quirk import KEPT, Context, Quirk

_NAMES = "subject_alternative_names"


def _without_domain(certificate: Attributes, _: Context) -> object:
    names, domain = texts(certificate, _NAMES), text(certificate, "domain_name")
    return [name for name in names if name != domain] if domain in names else KEPT


def _in_acms_order(certificate: Attributes, context: Context) -> object:
    """ACM's order cannot be computed, but the certificate that exists shows it."""
    stored = texts(context.stored, _NAMES)
    return (
        stored
        if is_known(certificate.get(_NAMES)) and sorted(stored) == sorted(texts(certificate, _NAMES))
        else KEPT
    )


def _lowered_names(certificate: Attributes, _: Context) -> object:
    names = texts(certificate, _NAMES)
    own = any(name != name.lower() and name != text(certificate, "domain_name") for name in names)
    return [name.lower() for name in names] if own else KEPT


CERTIFICATE_QUIRKS = [
    Quirk(
        attribute=_NAMES,
        reads_back=_without_domain,
        fixed_in=NAMES_HOLD_THE_DOMAIN,
        cause="the provider takes domain_name out of the names that it reads back",
        edit="Take domain_name out of subject_alternative_names.",
    ),
    Quirk(
        attribute=_NAMES,
        reads_back=_in_acms_order,
        fixed_in=NAMES_ARE_A_SET,
        cause="ACM returns the names in an order of its own, and the provider compares them as a list",
        edit="List the names in the order that ACM returns, or add them to ignore_changes.",
    ),
    Quirk(
        attribute="domain_name",
        reads_back=lambda certificate, _: text(certificate, "domain_name").lower(),
        cause="ACM stores names in lower case, and the provider compares them as written",
        edit="Write the name in lower case, or wrap it in lower().",
    ),
    Quirk(
        attribute=_NAMES,
        reads_back=_lowered_names,
        cause="ACM stores names in lower case, and the provider compares them as written",
        edit="Write the names in lower case, or wrap each in lower().",
    ),
]
