"""Edits to certificates, distributions and what they refer to."""

from copy import deepcopy
from dataclasses import replace

from ..blocks.certificates import PROOF_STYLES, Certificate, Proof, Validation
from ..blocks.distributions import ODD_SETTINGS, SETTINGS, Distribution
from ..blocks.parts import Part
from ..grow import PARTS
from .draft import Draft, edit


@edit(Certificate, 14)
def change_names(draft: Draft, each: Certificate) -> str | None:
    names, how = each.names, draft.pick(["add", "add", "twin", "drop", "drop", "rotate", "replace"])
    if how in ("drop", "rotate") and len(names) < 2:
        return None
    twin = names[0][2:] if names[0].startswith("*.") else f"*.{names[0]}"
    new = twin if how == "twin" else draft.grow.site_name()
    if how == "drop":
        names.remove(draft.pick(names))
    elif how == "rotate":
        names.append(names.pop(0))
    elif new in names:
        return None
    elif how == "replace":
        names[0] = new
    else:
        names.append(new)
    return f"{how}: {', '.join(names)}"


@edit(Certificate, 3)
def change_certificate(draft: Draft, each: Certificate) -> str | None:
    what = draft.pick(["algorithm", "algorithm", "tag", "region", "repeats_domain", "logging", "long"])
    if what == "algorithm":
        each.algorithm = "EC_prime256v1"
    elif what == "tag":
        each.tag = "web"
    elif what == "logging":
        each.logged = False
    elif what == "long":
        each.names.insert(draft.pick([0, 1]), f"{'x' * 50}.{draft.stack.domain}")
    elif what == "region":
        each.in_eu = not each.in_eu
    else:
        each.repeats_domain = not each.repeats_domain
    return what


@edit(Proof, 4)
def change_proof(draft: Draft, each: Proof) -> str | None:
    if draft.grow.chance(0.2):
        each.ttl = 300
        return "ttl"
    each.style = draft.other(PROOF_STYLES, each.style)
    return each.style


@edit(Proof, 4)
def add_certificate(draft: Draft, old: Proof) -> str | None:
    """A second certificate, to which distributions may switch, and which may take the first one's place."""
    source = draft.grow.certificate(old.zone, valid=False)
    told = [source.name]
    for each in draft.stack.all(Distribution):
        if draft.grow.chance(0.7):
            each.certificate = source.uid
            if draft.grow.chance(0.7):
                each.aliases = draft.grow.covered(source)[:1]
            told.append(f"{each.name} switches")
    if draft.grow.chance(0.5):
        draft.stack.drop(old.certificate)
        told.append("the old one goes")
    return ", ".join(told)


@edit(Distribution, 9)
def change_aliases(draft: Draft, each: Distribution) -> str | None:
    others = [other for other in draft.stack.all(Distribution) if other is not each]
    how = draft.pick(["add", "add with name", "drop", "upper", *["give", "give", "swap"] * len(others)])
    if how.startswith("add"):
        name, source = draft.grow.site_name(), draft.stack.blocks.get(each.certificate or 0)
        each.aliases = list(dict.fromkeys([*each.aliases, name]))
        if how != "add" and source:
            uid = source.certificate if isinstance(source, Validation) else source.uid
            certificate = draft.stack.get(uid, Certificate)
            certificate.names = list(dict.fromkeys([*certificate.names, name]))
    elif not each.aliases:
        return None
    elif how == "upper":
        each.aliases[0] = each.aliases[0].replace("example", "Example")
    elif how == "swap":
        each.aliases, others[0].aliases = others[0].aliases, each.aliases
    else:
        name = each.aliases.pop()
        if how == "give":
            others[0].aliases.append(name)
            others[0].waits_for = [each.uid] if draft.grow.chance(0.5) else []
    return how


@edit(Distribution, 9)
def change_distribution(draft: Draft, each: Distribution) -> str | None:
    what = draft.pick(["setting"] * 5 + ["odd"] * 4 + ["forwards", "paths", "no certificate", "ignore"])
    if what in ("setting", "odd"):
        what = draft.pick(list(SETTINGS if what == "setting" else ODD_SETTINGS))
        each.settings = sorted(set(each.settings) ^ {what})
    elif what == "forwards":
        each.forwards = not each.forwards
    elif what == "paths":
        each.paths = ["/api/*", *each.paths]
    elif what == "ignore":
        each.ignores = [draft.pick(["aliases", "viewer_certificate", "origin", "default_cache_behavior"])]
    else:
        each.certificate, each.aliases = None, []
    return what


@edit(Distribution, 2)
def add_distribution(draft: Draft, old: Distribution) -> str | None:
    source = draft.stack.blocks.get(old.certificate or 0)
    new = draft.grow.distribution(source if isinstance(source, Certificate | Validation) else None)
    if old.aliases and draft.grow.chance(0.6):
        new.aliases.append(old.aliases.pop())
        new.waits_for = [old.uid] if draft.grow.chance(0.5) else []
    return f"{new.name} with {new.aliases}"


@edit(Distribution, 4)
def add_part(draft: Draft, each: Distribution) -> str | None:
    """A new policy, key group or the like, which may take the place of one of its kind."""
    new = draft.grow.part(draft.pick(PARTS))
    old = [part for part in draft.stack.all(type(new)) if part.uid in each.parts]
    each.parts.append(new.uid)
    if old and draft.grow.chance(0.6):
        draft.stack.drop(old[0].uid)
        return f"{new.name}, in place of {old[0].name}"
    return new.name


@edit(Part, 6)
def change_part(draft: Draft, each: Part) -> str | None:
    how = draft.pick(["title", "title", "detach", "twin"])
    if how == "title":
        each.title += "-v2"
    elif how == "twin":
        draft.grow.add(replace(deepcopy(each), label="twin"))
    else:
        for distribution in draft.stack.all(Distribution):
            distribution.parts = [uid for uid in distribution.parts if uid != each.uid]
    return how
