"""Without a plan: the changes that the configuration surely asks for."""

from collections.abc import Iterable, Iterator

from auditor.inventory.written import TAINTED, Written
from auditor.model.attributes import Attributes, blocks, mentions, text
from auditor.model.diff import diff
from auditor.model.presence import ABSENT
from auditor.model.unknown import UNKNOWN
from auditor.predict.outline import Outline
from auditor.services import catalog
from auditor.services.acm.effects import held_certificates
from auditor.services.cloud import Cloud
from auditor.services.effects import EFFECTS
from auditor.services.s3.resources import INLINE, INLINE_IS_COMPUTED
from auditor.terraform.address import without_keys
from auditor.terraform.change import Action, Change
from auditor.terraform.config.model import Block, Instance
from auditor.terraform.state import Instance as Stored

_IDENTITY = ("id", "arn", "fqdn")
_STEERING = (
    *(
        "name",
        "zone_id",
        "type",
        "set_identifier",
        "allow_overwrite",
        "bucket",
        "aliases",
        "viewer_certificate",
    ),
    *("domain_name", "subject_alternative_names", "certificate_arn", "resource_record_set", "rule", INLINE),
)


def left_at_default(variables: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"var.{name.removeprefix('var.')} is left at its default" for name in sorted(variables))


class Planner:
    def __init__(self, outline: Outline, written: Written, cloud: Cloud) -> None:
        self._outline = outline
        self._stack = outline.stack
        self._written = written
        self._cloud = cloud
        self.incomplete = False
        """There are records whose instances could not be worked out."""

    def changes(self) -> list[Change]:
        """Instances that stay as they are come as no-ops, with the values that are written for them."""
        configuration = self._written.configuration
        found: list[Change] = []
        for block in configuration.blocks.values():
            if block.mode == "managed" and (block.type in EFFECTS or block.type in catalog.TYPES):
                expansion = self._written.expand(block.address)
                self.incomplete |= block.type == catalog.RECORD.name and not expansion.complete
                for instance in expansion.instances:
                    found += self._wanted(block, instance, expansion.defaults)
        self.incomplete |= bool(configuration.problems)
        seen = {change.prior for change in found}
        for stored in self._stack.state.current.values():
            if stored.managed and stored not in seen:
                found += self._unlisted(stored)
        return found

    def _wanted(self, block: Block, instance: Instance, gating_defaults: frozenset[str]) -> Iterator[Change]:
        prior = self._written.prior(instance.address)
        if prior is None and not self._is_surely_new(block):
            self.incomplete |= block.type == catalog.RECORD.name
            return
        forced = self._written.forced_by(instance)
        kept = prior if prior and not forced else None
        after = self._after(block, instance, prior, kept is not None)
        change = Change(
            address=instance.address,
            block=block.address,
            type=block.type,
            key=instance.key,
            action=Action.CREATE,
            after=after,
        )
        if prior:
            change.prior, change.before, change.forced_by = prior, prior.attributes, forced - {TAINTED}
            change.create_first = self._outline.creates_first(prior)
            change.action = Action.REPLACE if forced else self._action_in_place(change)
        steering = (instance.origin((name,)).defaults for name in _STEERING if name in instance.values)
        change.assumptions = left_at_default(frozenset().union(*steering, () if prior else gating_defaults))
        change.sensitive = frozenset(
            name for name in after if name == "records" and instance.origin((name,)).sensitive
        )
        if not (change.action is Action.REPLACE and block.prevent_destroy):
            yield change

    def _is_surely_new(self, block: Block) -> bool:
        configuration = self._written.configuration
        # A file that was not read may hold the `moved` or `import` block that makes it no create.
        return block.address not in configuration.imported and configuration.fully_read(block.address)

    def _after(self, block: Block, instance: Instance, prior: Stored | None, kept: bool) -> Attributes:
        kind = catalog.TYPES.get(block.type)
        after = (kind.defaults(self._stack.provider) if kind else {}) | dict(instance.values)
        if prior is None:
            return self._with_planned(block, after, None)
        stored = prior.attributes
        for name in {*after, *(path[0] for path in block.ignore_changes if len(path) == 1)}:
            name = str(name)
            beyond_us = after.get(name) is UNKNOWN and not self._written.awaits_apply(instance, name)
            if name in stored and (
                self._written.ignores(instance.address, (name,)) or (beyond_us and name in _STEERING[:6])
            ):
                after[name] = stored[name]
        if not kept:
            return self._with_planned(block, after, stored)
        zone_id = {"zone_id": stored.get("zone_id")} if kind is catalog.ZONE else {}
        return (
            after
            | zone_id
            | {name: stored[name] for name in _IDENTITY if name in stored and name not in after}
        )

    def _with_planned(self, block: Block, after: Attributes, stored: Attributes | None) -> Attributes:
        if block.type != catalog.CERTIFICATE.name:
            return after
        name = "domain_validation_options"
        return after | {name: catalog.CERTIFICATE.planned(name, None, after, self._stack.state.format)}

    def _action_in_place(self, change: Change) -> Action:
        """Refresh comes first, so the wanted values are set against what is live."""
        kind = catalog.TYPES.get(change.type)
        if kind is None:
            change.altered = frozenset(
                n for n, v in change.after.items() if _surely_differs(v, change.before.get(n))
            )
            return Action.UPDATE if change.altered else Action.NO_OP
        if kind is catalog.BUCKET and not blocks(change.after, INLINE):
            return self._bucket_without_replication(change)
        altered = set()
        wanted = kind.objects(change.after, self._cloud, written=True)
        if wanted.keys() != kind.objects(change.before, self._cloud).keys():
            return Action.UPDATE if wanted else Action.NO_OP
        for key, values in wanted.items():
            live = kind.read(self._cloud, key)
            if live is ABSENT and kind not in (catalog.BUCKET, catalog.EXCLUSIVE):
                change.before = {}
                return Action.CREATE
            if isinstance(live, dict) or live is ABSENT:
                paths = (
                    kind.own_path(found.path)
                    for found in diff(values, live if isinstance(live, dict) else None)
                )
                altered |= {
                    str(path[0]) if path else kind.name
                    for path in paths
                    if not self._written.ignores(change.address, path)
                }
        if kind is catalog.EXCLUSIVE and self._has_unlisted_records(change):
            altered.add("resource_record_set")
        change.altered = frozenset(altered)
        return (
            Action.UPDATE
            if altered or change.after.get("zone_id") is UNKNOWN or _awaits_certificate(change)
            else Action.NO_OP
        )

    def _bucket_without_replication(self, change: Change) -> Action:
        removes = (
            self._stack.provider.within(None, INLINE_IS_COMPUTED) and change.after.get(INLINE) is not UNKNOWN
        )
        replicates = isinstance(self._cloud.s3.replication(text(change.before, "id")), dict)
        if removes and replicates and not self._written.ignores(change.address, (INLINE,)):
            change.altered = frozenset({INLINE})
            return Action.UPDATE
        return Action.NO_OP

    def _has_unlisted_records(self, change: Change) -> bool:
        route53, zone_id = self._cloud.route53, text(change.after, "zone_id")
        zone, records = route53.zones.by_id.get(zone_id), route53.records_in(zone_id)
        if (
            zone is None
            or not isinstance(records, dict)
            or self._written.ignores(change.address, ("resource_record_set",))
        ):
            return False
        listed = catalog.EXCLUSIVE.objects(change.after, self._cloud, written=True)
        return any(key not in listed and not zone.is_built_in(key) for key in records)

    def _unlisted(self, stored: Stored) -> Iterator[Change]:
        """An instance of state that no evaluated block accounts for."""
        if stored.type not in EFFECTS and not (stored.dependencies and held_certificates(stored.attributes)):
            return
        written = self._written
        block = written.block(stored.address)
        if instance := written.instance(stored.address):
            if stored.type not in EFFECTS and not all(
                mentions(dict(instance.values), arn) for arn in held_certificates(stored.attributes)
            ):
                yield Change.of(stored, Action.UPDATE, dict(instance.values))
        elif block and (expansion := written.expand(block.address)).complete and not block.prevent_destroy:
            yield self._removal(stored, left_at_default(expansion.defaults))
        elif not block and written.configuration.fully_read(
            without_keys(written.moved.get(stored.address, stored.address))
        ):
            yield self._removal(stored, ())

    def _removal(self, stored: Stored, assumptions: tuple[str, ...]) -> Change:
        change = Change.of(
            stored, Action.FORGET if self._written.is_forgotten(stored.address) else Action.DELETE
        )
        change.create_first, change.assumptions = self._outline.destroys_last(change), assumptions
        return change


def _awaits_certificate(change: Change) -> bool:
    return any(
        viewer.get("acm_certificate_arn") is UNKNOWN for viewer in blocks(change.after, "viewer_certificate")
    )


def _surely_differs(written: object, stored: object) -> bool:
    """For types that are not audited: only what was written is compared."""
    if isinstance(written, dict) and isinstance(stored, dict):
        return any(_surely_differs(value, stored.get(name)) for name, value in written.items())
    if isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored) == 1:
        return _surely_differs(written[0], stored[0])
    return isinstance(written, str) and isinstance(stored, str) and written != stored
