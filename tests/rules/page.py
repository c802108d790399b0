"""Write the tables of docs/rules.md from the rules themselves: python -m tests.rules.page"""

import pkgutil
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from auditor import services
from auditor.model.versions import VersionRange
from auditor.services import catalog
from auditor.services.request import Request
from auditor.services.resource_type import ResourceType
from auditor.services.rules import UNCONFIRMED, Rule

PAGE = Path(__file__).parents[2] / "docs/rules.md"
MARK = "<!-- The rest is written by python -m tests.rules.page -->\n"
SERVICES = {"route53": "Route 53", "acm": "ACM", "cloudfront": "CloudFront", "s3": "S3"}
SUBJECTS = {"acm": "certificate", "s3": "bucket"}


def rules_in(value):
    if isinstance(value, Rule):
        yield value
    elif isinstance(value, Request):
        yield from value.rules
    elif isinstance(value, ResourceType):
        yield from rules_in(value.requests)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from rules_in(item)


def rules_of(service):
    """Each rule once, with the name of the module that holds it."""
    package = import_module(f"{services.__name__}.{service}")
    names = [entry.name for entry in pkgutil.iter_modules(package.__path__)]
    found = {}
    for name in sorted(
        names, key=lambda name: (name == "rows", not name.endswith(("rules", "syntax")), name)
    ):
        for rule in rules_in(list(vars(import_module(f"{package.__name__}.{name}")).values())):
            found.setdefault((rule.reason, rule.only_if), (name, rule))
    return sorted(found.values(), key=lambda entry: entry[0])


def versions(since, before):
    return str(VersionRange(since or (0, 0, 0), before)) if since or before else ""


def escaped(text):
    return re.sub(r"([*|<\\])", r"\\\1", text)


def row(name, rule, subject):
    reason = re.sub(r"\{(\w+)\}", lambda field: field[1].upper(), rule.reason)
    provider = versions(rule.since, rule.before)
    conditions = [
        None if rule.confirmed else UNCONFIRMED,
        rule.only_if,
        provider and f"the provider is {provider}",
    ]
    about = re.sub(r"_?(rules|syntax|requests?|effects|state|rows)$", "", name).replace("_", " ")
    about = about or (rule.attribute or subject).replace("_", " ")
    source = f"[source]({rule.source})" if rule.source.startswith("https:") else rule.source
    cells = (about, escaped(reason), "; ".join(filter(None, conditions)), source)
    return f"| {' | '.join(cells)} |"


def forcing(kind):
    for rule in kind.replacement:
        bounds = versions(rule.since, rule.before)
        yield f"`{rule.argument}`" + (f" ({bounds})" if bounds else "")


def quirk_rows():
    """One row for each cause, with all the types and arguments that it befalls."""
    found = defaultdict(lambda: ({}, {}))
    for name, kind in sorted(catalog.ROWS.items()):
        for quirk in kind.quirks:
            conditions = "; ".join(filter(None, [quirk.only_if, versions(quirk.since, quirk.fixed_in)]))
            types, arguments = found[escaped(quirk.cause), conditions]
            types[name.split("_", 2)[2].replace("_", " ")] = arguments[f"`{quirk.attribute}`"] = None
    for (cause, conditions), (types, arguments) in found.items():
        yield f"| {', '.join(types)} | {', '.join(arguments)} | {cause} | {conditions} |"


def tables():
    lines = []
    for service, title in SERVICES.items():
        lines += ["", f"## Refusals: {title}", "", "| About | A step is refused because | Only if | |"]
        lines += [
            "| --- | --- | --- | --- |",
            *(row(*entry, SUBJECTS.get(service)) for entry in rules_of(service)),
        ]
    lines += ["", "## What forces a replacement", "", "| Type | Arguments, with the provider's versions |"]
    lines.append("| --- | --- |")
    for name, kind in sorted(catalog.ROWS.items()):
        if kind.replacement:
            lines.append(f"| `{name}` | {', '.join(forcing(kind))} |")
    lines += ["", "## What never settles", "", "| Type | Arguments | Because | Only if, or with provider |"]
    lines.append("| --- | --- | --- | --- |")
    lines += quirk_rows()
    return "\n".join(lines) + "\n"


def page():
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
