"""Edits that fit a block of any type."""

from ..hands import VERBS
from ..stack import Adjustable, Block
from .draft import Draft, edit


@edit(Block, 4)
def rename(draft: Draft, each: Block) -> str | None:
    if not each.managed:
        return None
    each.label += "_new"
    return draft.maybe_moved(each)


@edit(Block, 2)
def change_module(draft: Draft, each: Block) -> str | None:
    each.inner = not each.inner
    return draft.maybe_moved(each) if each.managed else "a lookup"


@edit(Block, 2)
def readdress_module(draft: Draft, each: Block) -> str | None:
    stack = draft.stack
    if not each.inner:
        return None
    if draft.grow.chance(0.5):
        stack.child = "piece"
    else:
        stack.child_key = draft.other(["", "[0]", '["a"]'], stack.child_key)
    draft.child_moved = draft.grow.chance(0.5)
    return f"{stack.child_address}, {'with' if draft.child_moved else 'without'} moved"


@edit(Block, 2)
def remove(draft: Draft, each: Block) -> str | None:
    return f"{len(draft.stack.drop(each.uid))} blocks" if each.managed else None


@edit(Block, 1)
def forget(draft: Draft, each: Block) -> str | None:
    if not each.managed or each.uid not in draft.before.blocks:
        return None
    gone = draft.stack.drop(each.uid)
    draft.forgotten += [uid for uid in gone if uid in draft.before.blocks][: draft.pick([1, 99])]
    return f"{len(draft.forgotten)} of {len(gone)} blocks"


@edit(Block, 3)
def taint(draft: Draft, each: Block) -> str | None:
    if not each.managed or each.uid not in draft.before.blocks:
        return None
    draft.by_hand("taint", each)
    return ""


@edit(Block, 2)
def switch_create_before_destroy(draft: Draft, each: Block) -> str | None:
    each.creates_first = not each.creates_first
    return str(each.creates_first) if each.managed else None


@edit(Block, 6)
def release(draft: Draft, each: Block) -> str | None:
    if not (each.triggered or (each.inner and draft.stack.child_waits)):
        return None
    draft.stack.release += 1
    return ""


@edit(Block, 3.5)
def change_by_hand(draft: Draft, each: Block) -> str | None:
    if not each.managed or each.uid not in draft.before.blocks or each.TYPE not in VERBS:
        return None
    draft.by_hand(verb := draft.pick(list(VERBS[each.TYPE])), each)
    return verb


@edit(Adjustable, 12)
def switch_option(draft: Draft, each: Adjustable) -> str | None:
    if not (options := [*each.OPTIONS, *each.ODD_OPTIONS]):
        return None
    option = draft.pick(options)
    if option in each.options:
        each.options.remove(option)
        return f"{option} off"
    each.options.append(option)
    return option
