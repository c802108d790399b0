"""What the settings file must get right beyond its keys and types."""

import difflib
import re
from collections.abc import Iterable
from typing import get_args

from auditor.model.settings import Access, IgnoreRule, Organization, OutOfReach, Service, Settings, Webhook
from auditor.settings.yaml_lines import Node

_ACCOUNT = (r"\d{12}", "an account id", "Write all 12 digits, with no dashes.")
_EXTERNAL_ID = (r"[\w+=,.@:/-]{2,1224}", "an external id", "Use 2 or more letters, digits and +=,.@:/-_.")
_FORMS: dict[type, dict[str, tuple[str, str, str]]] = {
    Access: {
        "role": (
            r"arn:aws[a-z-]*:iam::\d{12}:role/([!-~]+/)?[\w+=,.@-]{1,64}",
            "a role's ARN",
            "Write arn:aws:iam::123456789012:role/NAME, or `profile: NAME` for a profile.",
        ),
        "external_id": _EXTERNAL_ID,
    },
    Organization: {
        "role_name": (
            r"(?!arn:)([!-~]+/)?[\w+=,.@-]{1,64}",
            "a role's name",
            "Give the name alone, not an ARN, in letters, digits and +=,.@-_.",
        ),
        "external_id": _EXTERNAL_ID,
        "exclude": _ACCOUNT,
    },
    OutOfReach: {"account": _ACCOUNT},
    Settings: {
        "regions": (r"[a-z]{2,4}(-[a-z]+)+-\d+", "a region", "Write it as in us-east-1, one to an entry.")
    },
    Webhook: {
        "url_env": (
            r"[A-Za-z_]\w*",
            "the name of an environment variable",
            "Keep the URL in a variable, and give only its name here, with no $.",
        )
    },
}
_PACED = (*get_args(Service), "cloudtrail")
_MATCHERS = ("id", "check", "state", "address", "object", "attribute")


def check_section(section: object, node: Node) -> None:
    entries = node.value if isinstance(node.value, dict) else {}
    for key, form in _FORMS.get(type(section), {}).items():
        if key in entries:
            _check_form(entries[key], key, *form)
    match section:
        case Access(role=None, profile=None):
            raise node.error("these credentials name no `role` and no `profile`", "Give one, or both.")
        case Access(role=None, external_id=str()):
            raise entries["external_id"].error("`external_id` has no `role`", "Add the role that it is for.")
        case IgnoreRule() if not any(getattr(section, matcher) for matcher in _MATCHERS):
            raise node.error("this rule would ignore everything", f"Add one of: {', '.join(_MATCHERS)}.")
        case Settings(max_rate=rates) if rates:
            _check_rates(rates, entries["max_rate"])


def nearest(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(choices)}."


def _check_form(node: Node, key: str, pattern: str, what: str, next_step: str) -> None:
    for item in node.value if isinstance(node.value, list) else [node]:
        if (
            item.value
            and isinstance(item.value, str)
            and not re.fullmatch(pattern, item.value.strip(), re.ASCII)
        ):
            raise item.error(f"the value of `{key}` is not {what}", next_step)


def _check_rates(rates: dict[str, float], node: Node) -> None:
    for service, entry in node.value.items() if isinstance(node.value, dict) else ():
        if service not in _PACED:
            raise entry.error(f"`{service}` is not a service that is paced", nearest(service, _PACED))
        if rates[service] <= 0:
            raise entry.error(
                f"the rate of `{service}` is not above 0", "Give calls a second, as in 2 or 0.5."
            )
