"""Edits to records, and to exclusive lists of them."""

from copy import deepcopy
from dataclasses import replace

from ..blocks.certificates import Proof
from ..blocks.records import ROUTINGS, ExclusiveList, Item, Records
from ..blocks.zones import Zone, zone_placeholder
from ..grow import BALANCERS, HOSTS, SET_IDS, SPELLINGS, TYPES
from ..stack import Block
from .draft import Draft, edit

ODD_VALUES = {
    "A": [["192.0.2.300"], ["host.example.net"], ["2001:db8::1"], ["192.0.2.1", "192.0.2.2", "192.0.2.3"]],
    "AAAA": [["192.0.2.1"], ["2001:db8:0:0:0:0:0:1"]],
    "CNAME": [["one.example.net", "two.example.net"], ["Host.Example.net."]],
    "MX": [["mx.example.net"], ["70000 mx.example.net"], ["0 ."]],
    "SRV": [["10 5060 sip.example.net"], ["0 0 443 sip.example.net."]],
    "CAA": [
        ['issue "amazon.com"'],
        ['0 issue "letsencrypt.org"'],
        ['0 issue "amazon.com"', '0 issuewild ";"'],
    ],
}
"""Data that people write, of which AWS takes some."""


@edit(Zone, 2)
def add_records(draft: Draft, zone: Zone) -> str | None:
    """A new block, which may meet a record made by hand, with or without an import."""
    new = draft.grow.records(zone.uid)
    if new is None or draft.grow.chance(0.3):
        return new.name if new else None
    item = new.items[0]
    kind = new.type if draft.grow.chance(0.75) else draft.pick(["A", "CNAME"])
    values = item.values if kind == new.type and draft.grow.chance(0.4) else draft.grow.values(kind)
    import_id = draft.put_by_hand(zone.uid, item.host, kind, values)
    if import_id and kind == new.type and draft.grow.chance(0.4):
        draft.imports[new.uid] = import_id
    return f"{new.name} over a {kind} made by hand{', imported' if new.uid in draft.imports else ''}"


@edit(Records, 2)
def add_rival(draft: Draft, old: Records) -> str | None:
    """A second block at one of the names, which may take the place of the first."""
    item = deepcopy(draft.pick(old.items))
    new = replace(deepcopy(old), label="rival", shape="single", items=[item], waits_for=[])
    new.overwrite, new.spelling = draft.grow.risk(0.6), draft.pick(SPELLINGS)
    how = draft.pick(["same", "value", "type", "routing", "set_id"])
    if how == "type":
        new.type, new.alias = draft.other(["A", "CNAME", "TXT"], new.type), None
    elif how == "routing":
        new.routing = "simple" if new.routing != "simple" else "weighted"
    elif how == "set_id":
        item.set_id, item.slot = SET_IDS[3], 3
    if how != "same":
        item.values = draft.grow.values(new.type)
    draft.grow.add(new, creates_first=0.2)
    if draft.grow.chance(0.4):
        draft.stack.drop(old.uid)
        return f"{how}, in its place"
    new.waits_for = [old.uid] if draft.grow.chance(0.3) else []
    return how


@edit(Records, 1)
def rename_by_import(draft: Draft, old: Records) -> str | None:
    zone = draft.stack.get(old.zone, Zone)
    if old != draft.before.blocks.get(old.uid) or zone != draft.before.blocks.get(zone.uid):
        return None
    item = old.items[0]
    new = draft.stack.add(replace(deepcopy(old), label="adopted", shape="single", items=[deepcopy(item)]))
    parts = [zone_placeholder(zone.domain, zone.private), f"{item.host}.{zone.domain}".lstrip("."), old.type]
    draft.imports[new.uid] = "_".join(parts + [item.set_id] * (old.routing != "simple"))
    draft.stack.drop(old.uid)
    if draft.grow.chance(0.5):
        draft.forgotten.append(old.uid)
    return "old one forgotten" if old.uid in draft.forgotten else "old one destroyed"


@edit(Records, 2.5)
def change_shape(draft: Draft, each: Records) -> str | None:
    each.shape = draft.other(["count", "for_each", *["single"] * (len(each.items) == 1)], each.shape)
    return f"{each.shape}, {draft.maybe_moved(each)}"


@edit(Records, 4)
def change_items(draft: Draft, each: Records) -> str | None:
    if each.shape == "single":
        return None
    items, how = each.items, draft.pick(["insert", "drop", "rotate", "swap", "rekey"])
    if how == "insert":
        hosts = draft.grow.free_hosts(each.zone, each.type) if each.routing == "simple" else [items[0].host]
        new = Item(f"n{len(items)}", draft.pick(hosts or HOSTS), draft.grow.values(each.type), 3, SET_IDS[3])
        items.insert(draft.pick([0, len(items)]), new)
    elif len(items) < 2:
        return None
    elif how == "drop":
        items.remove(draft.pick(items))
    elif how == "rotate":
        items.append(items.pop(0))
    elif how == "swap":
        one, two = items[:2]
        one.host, two.host, one.set_id, two.set_id = two.host, one.host, two.set_id, one.set_id
    else:
        draft.pick(items).key += "x"
    return how


@edit(Records, 2)
def change_name(draft: Draft, each: Records) -> str | None:
    item = draft.pick(each.items)
    used = [i.host for other in draft.stack.all(Records) for i in other.items if i.host != item.host]
    item.host = draft.pick(used) if used and draft.grow.chance(0.4) else draft.other(HOSTS, item.host)
    return repr(item.host)


@edit(Records, 2)
def change_type(draft: Draft, each: Records) -> str | None:
    each.type, each.alias = draft.other(TYPES, each.type), None
    for item in each.items:
        item.values = draft.grow.values(each.type)
    return each.type


@edit(Records, 2.5)
def change_routing(draft: Draft, each: Records) -> str | None:
    if each.routing != "simple" and draft.grow.chance(0.4):
        item = draft.pick(each.items)
        item.set_id = draft.other(SET_IDS, item.set_id)
        return f"set id {item.set_id}"
    if each.type not in ("A", "AAAA", "CNAME", "TXT"):
        return None
    each.routing = draft.other(["simple", "weighted", "latency", draft.grow.routing()], each.routing)
    return each.routing


@edit(Records, 2)
def change_value(draft: Draft, each: Records) -> str | None:
    if each.type in ("A", "AAAA") and draft.grow.chance(0.3):
        each.alias = None if each.alias else draft.pick(BALANCERS)
        return f"alias {each.alias}"
    item = draft.pick(each.items)
    item.values, each.ttl = draft.grow.values(each.type), draft.pick([60, 300])
    if each.type in ("TXT", "SPF") and draft.grow.chance(0.6):
        item.values = [draft.pick(["k" * 300, "k" * 200 + '" "' + "k" * 90, '"quoted"', 'a \\"b\\"', "é;ü"])]
    return item.values[0][:20]


@edit(Records, 1.5)
def respell(draft: Draft, each: Records) -> str | None:
    each.spelling = draft.other(SPELLINGS, each.spelling)
    return each.spelling


@edit(Block, 1)
def change_zone_of(draft: Draft, each: Block) -> str | None:
    if not isinstance(each, Records | Proof):
        return None
    others = [zone for zone in draft.stack.all(Zone) if zone.uid != each.zone]
    private = draft.grow.chance(0.5)
    zone = others[0] if others else draft.grow.zone("next", "" if private else "cdn.", private, by_hand=0)
    each.zone = zone.uid
    return f"{zone.name}{', private' if zone.private else ''}"


@edit(Block, 1)
def switch_allow_overwrite(draft: Draft, each: Block) -> str | None:
    if not isinstance(each, Records | Proof):
        return None
    each.overwrite = not each.overwrite
    return str(each.overwrite)


@edit(Records, 3)
def write_oddly(draft: Draft, each: Records) -> str | None:
    item, how = (
        draft.pick(each.items),
        draft.pick(["values", "values", "values", "ttl", "label", "slot", "alias"]),
    )
    if how == "values" and each.type in ODD_VALUES:
        item.values = draft.pick(ODD_VALUES[each.type])
        return ", ".join(item.values)
    if how == "ttl":
        each.ttl = draft.pick([None, 0, 172800])
        return f"ttl {each.ttl}"
    if how == "label":
        item.host = draft.pick(["x" * 63, "x" * 64, "a..b"])
        return f"a name of {len(item.host)} characters"
    if how == "slot" and each.routing in ROUTINGS:
        item.slot = draft.other(list(range(5)), item.slot)
        return f"slot {item.slot}"
    if how == "alias" and each.type in ("A", "AAAA"):
        hosts = [other.items[0].host for other in draft.stack.all(Records) if other is not each]
        each.alias = f"{draft.pick([*hosts, 'nowhere'])}.{draft.stack.domain}".lstrip(".")
        return f"alias {each.alias}"
    return None


@edit(Records, 5)
def retire(draft: Draft, each: Records) -> str | None:
    """Take out a record that others may lead to."""
    if each.items[0].host not in ("app", "edge"):
        return None
    draft.stack.drop(each.uid)
    return ""


@edit(ExclusiveList, 16)
def change_list(draft: Draft, each: ExclusiveList) -> str | None:
    how = draft.pick(["add", "drop", "value", "ttl", "quotes", "unlist", "beside", "listed beside"])
    if how == "add":
        kind, host = draft.pick(["A", "CNAME", "TXT", "MX"]), draft.pick(["new", "new", "*", "shop"])
        if any((kind, host) == (taken, item.host) for taken, item in each.entries):
            return None
        each.entries.append((kind, Item("k0", host, draft.grow.values(kind))))
    elif how == "drop" and len(each.entries) > 1:
        each.entries.pop()
    elif how == "value":
        kind, item = draft.pick(each.entries)
        item.values = draft.grow.values(kind)
    elif how == "ttl":
        each.ttl = 60
    elif how == "quotes":
        each.quotes = False
    elif how == "unlist" and each.mirrors:
        each.mirrors = []
    elif how.endswith("beside"):
        new = draft.grow.record(draft.stack.get(each.zone, Zone), "extra", "A")
        each.waits_for.append(new.uid)
        if how == "listed beside":
            each.mirrors.append(new.uid)
    else:
        return None
    return how
