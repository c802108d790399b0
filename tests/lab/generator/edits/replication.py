"""Edits to buckets and their replication."""

from copy import deepcopy
from dataclasses import replace

from ..blocks.buckets import EXTRAS, FILTERS, ODD_FILTERS, Bucket, Replication, Rule, Versioning
from ..hands import Hand
from ..stack import Block
from .draft import Draft, edit


@edit(Block, 14)
def change_rules(draft: Draft, each: Block) -> str | None:
    if not isinstance(each, Bucket | Replication) or not each.rules:
        return None
    rule = draft.pick(each.rules)
    how = draft.pick(
        [
            "add",
            "drop",
            "filter",
            "filter",
            "priority",
            "markers",
            "id",
            "storage",
            "target",
            "extra",
            "extra",
        ]
    )
    if how == "add":
        each.rules.insert(draft.pick([0, 9]), replace(rule, id="added", priority=draft.pick([None, 1, 7, 7])))
    elif how == "drop" and len(each.rules) > 1:
        each.rules.remove(rule)
    elif how == "filter":
        rule.filter = draft.other(FILTERS + ODD_FILTERS, rule.filter)
        if draft.grow.chance(0.7):
            rule.markers = None if rule.filter in FILTERS[:2] else "Disabled"
        return f"filter {rule.filter}, markers {rule.markers}"
    elif how == "priority":
        rule.priority = draft.other([None, 0, 1, 2, 5], rule.priority)
    elif how == "markers":
        rule.markers = draft.other([None, "Enabled", "Disabled"], rule.markers)
    elif how == "id":
        rule.id = draft.other([None, "renamed"], rule.id)
    elif how == "extra" and isinstance(each, Replication) and rule.filter not in FILTERS[:2]:
        how = rule.extra = draft.other(list(EXTRAS), rule.extra)
    elif how == "target":
        target, versioning = draft.grow.bucket("archive", isinstance(each, Bucket), draft.grow.chance(0.75))
        rule.target = target.uid
        each.waits_for += versioning if draft.grow.chance(0.6) else []
    else:
        how, rule.storage = "storage", "STANDARD_IA"
    return how


@edit(Versioning, 2)
def suspend_versioning(draft: Draft, each: Versioning) -> str | None:
    each.status = "Suspended"
    return ""


@edit(Bucket, 2)
def rename_bucket(draft: Draft, each: Bucket) -> str | None:
    each.bucket += "-new"
    if draft.grow.chance(0.3):
        draft.hands.append(Hand("take", record=[each.bucket]))
        return "to a stranger's name"
    return ""


@edit(Bucket, 2)
def tag_bucket(draft: Draft, each: Bucket) -> str | None:
    each.tag = "data"
    return ""


@edit(Block, 4)
def add_replication(draft: Draft, old: Block) -> str | None:
    """A stand-alone resource for a bucket that replicates already, beside the old rules or in their place."""
    if not isinstance(old, Bucket | Replication) or not old.rules:
        return None
    same = draft.grow.chance(0.5)
    rules: list[Rule] = deepcopy(old.rules) if same else draft.grow.rules(old.rules[0].target)
    bucket = old.bucket if isinstance(old, Replication) else old.uid
    draft.grow.add(Replication(label="second", bucket=bucket, rules=rules)).waits_for = list(old.waits_for)
    beside = draft.grow.chance(0.5)
    if not beside and isinstance(old, Bucket):
        old.rules = []
    elif not beside:
        draft.stack.drop(old.uid)
    return f"{'the same' if same else 'other'} rules, {'beside it' if beside else 'in its place'}"
