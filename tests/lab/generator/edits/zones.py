"""Edits to zones, their VPCs and their keys."""

from ..blocks.zones import Association, Delegation, DelegationSet, SigningKey, Zone
from .draft import Draft, edit


@edit(Zone, 1.5)
def add_foreign_record(draft: Draft, zone: Zone) -> str | None:
    return draft.put_by_hand(zone.uid, "legacy", "TXT", ["made by hand"]) and ""


@edit(Zone, 1.5)
def change_zone(draft: Draft, zone: Zone) -> str | None:
    if not zone.managed:
        zone.mode = "literal" if zone.mode == "lookup" else "lookup"
        return zone.mode
    what = draft.pick(["force_destroy", "comment", "domain"])
    if what == "domain":
        zone.domain = f"new.{zone.domain}"
    elif what == "comment":
        zone.comment = "edited"
    else:
        zone.force_destroy = not zone.force_destroy
    return what


@edit(Zone, 10)
def change_vpcs(draft: Draft, zone: Zone) -> str | None:
    if not (zone.managed and zone.private):
        return None
    how = draft.pick(["add", "swap", "associate", "associate", "ignore", "public", "twin"])
    if how == "add":
        zone.vpcs = [*zone.vpcs, 3]
    elif how == "swap":
        zone.vpcs = [4]
    elif how == "associate":
        draft.grow.add(Association(label="more", zone=zone.uid, vpc=5))
    elif how == "ignore":
        zone.ignores = [] if zone.ignores else ["vpc"]
    elif how == "public":
        zone.private = False
    else:
        draft.grow.add(Zone(label="twin", domain=zone.domain, private=True, vpcs=[draft.pick([0, 6])]))
    return how


@edit(Association, 5)
def change_association(draft: Draft, each: Association) -> str | None:
    each.vpc = 7
    return ""


@edit(Delegation, 5)
def change_delegation_set(draft: Draft, each: Delegation) -> str | None:
    """The child takes a set or leaves it, or its parent comes to share it."""
    parent, child = (draft.stack.get(uid, Zone) for uid in (each.zone, each.child))
    if child.delegation_set is None:
        child.delegation_set = draft.grow.add(DelegationSet(label="shared")).uid
        return "the child takes one"
    if parent.managed and draft.grow.chance(0.4):
        parent.delegation_set = child.delegation_set
        return "the parent shares it"
    child.delegation_set = None
    return "the child leaves it"


@edit(SigningKey, 4)
def add_signing_key(draft: Draft, old: SigningKey) -> str | None:
    options = draft.pick([["name"], ["name", "key"], ["name", "key"]])
    draft.grow.add(SigningKey(label="next", zone=old.zone, options=list(options)))
    return " and ".join(options)
