"""A value churns if the provider reads back something other than what is wanted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from auditor.inventory.inventory import Inventory
from auditor.inventory.stack import Stack
from auditor.model.attributes import Attributes, block, text
from auditor.model.diff import Path
from auditor.model.keys import AssociationKey, Key, ReplicationKey, arn_account
from auditor.model.unknown import UNKNOWN
from auditor.predict.from_configuration import left_at_default
from auditor.predict.scenario import Apply, Source
from auditor.services import catalog
from auditor.services.quirk import Context, Mismatch, Quirk, by_identity
from auditor.services.quirks import QUIRKS, impure_quirk
from auditor.services.tags import tag_map
from auditor.terraform.change import Action, Change


@dataclass(frozen=True, slots=True)
class Churn:
    apply: Apply
    change: Change
    key: Key | None
    mismatch: Mismatch
    conditions: tuple[str, ...]
    by_plan: bool

    @property
    def replaces(self) -> bool:
        return self.mismatch.path[0] in catalog.TYPES[self.change.type].forces_replacement


class ChurnFinder:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._associated: dict[str, set[str]] = defaultdict(set)
        for key in inventory.claims.by_key:
            if isinstance(key, AssociationKey):
                self._associated[key.zone_id].add(key.vpc_id)

    def in_apply(self, apply: Apply, source: Source) -> Iterator[Churn]:
        by_plan = source is Source.PLAN
        for change in apply.changes:
            kind = catalog.TYPES.get(change.type) if change.mode == "managed" else None
            # What a plan leaves alone has settled, whatever we may think of it.
            if (
                kind is None
                or change.leaves
                or (by_plan and not change.writes)
                or not _has_wanted_values(apply, change)
            ):
                continue
            key = next(iter(kind.objects(change.before, self._inventory.cloud)), None)
            context = self.context(
                apply.stack, change.before, apply.outline.provider_arguments(change), by_plan
            )
            mismatches = [
                found
                for quirk in QUIRKS.get(change.type, ())
                for found in quirk.mismatches(change.after, context)
            ]
            for mismatch in (*mismatches, *_impure(apply.stack, change)):
                if (conditions := _conditions(apply.stack, change, mismatch, by_plan)) is not None:
                    yield Churn(apply, change, key, mismatch, conditions, by_plan)

    def context(
        self, stack: Stack, stored: Attributes, provider: Attributes, by_plan: bool = False
    ) -> Context:
        name = text(stored, "id")
        claims = self._inventory.claims.by_key.get(ReplicationKey(name), ())
        return Context(
            stored=stored,
            account=arn_account(text(stored, "arn"))
            or (min(stack.accounts) if len(stack.accounts) == 1 else ""),
            default_tags=tag_map(block(provider, "default_tags").get("tags")),
            associated_vpcs=frozenset(self._associated.get(name, ())),
            has_stand_alone_replication=any(claim.kind is catalog.REPLICATION for claim in claims),
            unknown_is_set=by_plan,
        )


def _has_wanted_values(apply: Apply, change: Change) -> bool:
    """The replacement of a tainted instance that is known from state alone has none."""
    written = apply.stack.written
    return apply.stack.plan is not None or (
        written is not None and written.instance(change.address) is not None
    )


def _impure(stack: Stack, change: Change) -> Iterator[Mismatch]:
    if stack.written and (instance := stack.written.instance(change.address)):
        for name, value in instance.values.items():
            for path in _unknown_paths(value, (name,)):
                for function in sorted(stack.written.impure_behind(instance.origin(path))):
                    yield Mismatch(
                        impure_quirk(f"{function}()"),
                        path,
                        UNKNOWN,
                        UNKNOWN,
                        by_identity(dict(instance.values), path),
                    )
    elif stack.plan and change.action is not Action.CREATE:
        for name in sorted(change.altered):
            if change.after[name] is UNKNOWN and stack.plan.configuration.self_contained(change.block, name):
                yield Mismatch(
                    impure_quirk("a function such as timestamp() or uuid()"),
                    (name,),
                    UNKNOWN,
                    UNKNOWN,
                    (name,),
                )


def _unknown_paths(value: object, path: Path) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unknown_paths(item, (*path, step))
    elif value is UNKNOWN:
        yield path


def _conditions(stack: Stack, change: Change, mismatch: Mismatch, by_plan: bool) -> tuple[str, ...] | None:
    """None if it does not churn after all."""
    quirk, path = mismatch.quirk, mismatch.path
    holds = stack.provider.within(quirk.since, quirk.fixed_in)
    if (
        holds is False
        or stack.ignores(change.address, path)
        or (quirk.computed and not _is_written(stack, change, mismatch))
    ):
        return None
    conditions: tuple[str, ...] = (quirk.only_if,) if quirk.only_if else ()
    if by_plan and change.action is not Action.CREATE:
        # The plan already shows the difference, which leaves no doubt about the version or `ignore_changes`.
        shown = path[0] in change.altered or (path[0] == "tags" and "tags_all" in change.altered)
        return (
            (*conditions, *_version_condition(quirk, holds or _came_back(change, mismatch)))
            if shown
            else None
        )
    conditions += _version_condition(quirk, holds)
    instance = stack.written.instance(change.address) if stack.written else None
    if instance is None:
        return (*conditions, f"ignore_changes does not cover {path[0]}")
    return (
        conditions
        if by_plan
        else (
            *conditions,
            *left_at_default(
                instance.origin(path[:-1] if len(path) > 1 and not quirk.is_impure else path).defaults
            ),
        )
    )


def _came_back(change: Change, mismatch: Mismatch) -> bool:
    """Whether the refreshed state holds just what the quirk says is read back."""
    return mismatch.quirk.explains(change.before, mismatch)


def _version_condition(quirk: Quirk, holds: bool | None) -> tuple[str, ...]:
    return () if holds else (f"the provider is {quirk.versions} (the lock file would tell)",)


def _is_written(stack: Stack, change: Change, mismatch: Mismatch) -> bool:
    """A plan carries a computed attribute's old value over, and that does not come back."""
    if stack.plan is None or change.creates:
        return True
    if stack.written and (instance := stack.written.instance(change.address)):
        return mismatch.is_in(dict(instance.values))
    return mismatch.is_in(stack.plan.configuration.written(change.block) or {}) or _came_back(
        change, mismatch
    )
