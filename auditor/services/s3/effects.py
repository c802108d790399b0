"""What an apply does to a bucket's one replication configuration, and to versioning."""

from auditor.model.attributes import Attributes, block, blocks, flag, is_set, text
from auditor.model.diff import Values
from auditor.model.keys import ReplicationKey, VersioningKey
from auditor.model.presence import ABSENT, Reading
from auditor.model.unknown import is_known
from auditor.services.cloud import Cloud
from auditor.services.s3.replication import destinations, replication_from_terraform, stand_alone_form
from auditor.services.s3.resources import INLINE, bucket_in
from auditor.services.wants import Wants
from auditor.services.world import Effects, Footprint, Patience, Refusal, Verb, World, is_placeholder
from auditor.terraform.change import Action, Change


class ReplicationEffects(Effects):
    """Each write replaces the whole configuration, and any destroy removes all of it."""

    def want(self, change: Change, cloud: Cloud, wants: Wants) -> None:
        wants.replications |= _buckets(change)
        if (wanted := self._wanted(change)) and (source := bucket_in(change.after)):
            _want_versioning(source, wanted, wants)

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        wanted = self._wanted(change)
        targets = destinations(replication_from_terraform(wanted, written=True)) if wanted else ()
        return Footprint(map(ReplicationKey, _buckets(change)), map(ReplicationKey, targets))

    def write(self, change: Change, world: World) -> None:
        if bucket := bucket_in(change.after):
            _check_rules(ReplicationKey(bucket), change.after)
            _replicate(change, bucket, change.after, world)

    def destroy(self, change: Change, world: World) -> None:
        bucket = bucket_in(change.before)
        world.remove(change, ReplicationKey(bucket), _replication_now(world, bucket))

    def _wanted(self, change: Change) -> Attributes | None:
        return change.after if change.writes else None


class BucketEffects(ReplicationEffects):
    def want(self, change: Change, cloud: Cloud, wants: Wants) -> None:
        if change.destroys or (INLINE in change.altered and not change.creates) or self._wanted(change):
            super().want(change, cloud, wants)
        elif _suspends_versioning(change):
            wants.replications.add(bucket_in(change.after))

    def write(self, change: Change, world: World) -> None:
        if not (bucket := bucket_in(change.after)):
            return
        wanted = self._wanted(change)
        if change.creates and not wanted:
            world.put(change, Verb.CREATED, ReplicationKey(bucket), ABSENT, ABSENT)
        if change.creates or "versioning" in change.altered:
            if _suspends_versioning(change):
                _check_may_suspend(bucket, world)
            enabled = flag(block(change.after, "versioning"), "enabled")
            world.put(change, Verb.UPDATED, VersioningKey(bucket), ABSENT, enabled)
        if wanted:
            _replicate(change, bucket, wanted, world)
        elif not change.creates and INLINE in change.altered and is_known(change.after.get(INLINE)):
            world.remove(change, ReplicationKey(bucket), _replication_now(world, bucket))

    def destroy(self, change: Change, world: World) -> None:
        super().destroy(change, world)
        world.put(change, Verb.DELETED, VersioningKey(bucket_in(change.before)), True, ABSENT)

    def _wanted(self, change: Change) -> Attributes | None:
        return stand_alone_form(change.after) if change.creates or INLINE in change.altered else None


class VersioningEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: Wants) -> None:
        if change.destroys or (change.action is Action.UPDATE and _status(change.after) == "Suspended"):
            wants.replications.add(bucket_in(change.before))

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        return Footprint(map(ReplicationKey, _buckets(change)))

    def write(self, change: Change, world: World) -> None:
        bucket, status = text(change.after, "bucket"), _status(change.after)
        if status == "Suspended" and not change.creates:
            _check_may_suspend(bucket, world)
        world.put(change, Verb.UPDATED, VersioningKey(bucket), ABSENT, status in ("Enabled", ""))

    def destroy(self, change: Change, world: World) -> None:
        """Destroying it suspends versioning."""
        if _status(change.before) == "Enabled":
            _check_may_suspend(bucket := text(change.before, "bucket"), world)
            world.put(change, Verb.UPDATED, VersioningKey(bucket), True, False)


def _buckets(change: Change) -> set[str]:
    return {bucket_in(change.before), bucket_in(change.after)} - {""}


def _status(versioning: Attributes) -> str:
    return text(block(versioning, "versioning_configuration"), "status")


def _suspends_versioning(change: Change) -> bool:
    was, wanted = (block(attributes, "versioning") for attributes in (change.before, change.after))
    return not change.creates and flag(was, "enabled") and wanted.get("enabled") in (False, "false")


def _want_versioning(source: str, wanted: Attributes, wants: Wants) -> None:
    wants.versioning[source] = None
    for target in destinations(replication_from_terraform(wanted, written=True)):
        wants.versioning.setdefault(target, source)


def _replication_now(world: World, bucket: str) -> Reading[Values]:
    if is_placeholder(bucket) or _is_new(world, bucket):
        return world.get(ReplicationKey(bucket), lambda: ABSENT)
    return world.get(ReplicationKey(bucket), lambda: world.cloud.s3.replication(bucket))


def _is_new(world: World, bucket: str) -> bool:
    made = world.surroundings.changes_by_type["aws_s3_bucket"]
    return any(change.action is Action.CREATE and bucket_in(change.after) == bucket for change in made)


def _versioned_now(world: World, bucket: str) -> Reading[bool]:
    return world.get(
        VersioningKey(bucket), lambda: ABSENT if _is_new(world, bucket) else world.cloud.s3.versioned(bucket)
    )


def _replicate(change: Change, bucket: str, wanted: Attributes, world: World) -> None:
    key, values = ReplicationKey(bucket), replication_from_terraform(wanted, written=True)
    # A step that enables versioning on a bucket that is not yet known may be the one that is needed.
    unresolved = any(
        other.writes and not text(other.after, "bucket")
        for other in world.surroundings.changes_by_type["aws_s3_bucket_versioning"]
    )
    for name in () if unresolved else (bucket, *destinations(values)):
        role = "its source" if name == bucket else "its destination"
        # The provider retries a refusal about the source for two minutes, and one about a destination never.
        patience = Patience.LONG if name == bucket else Patience.NONE
        if (versioned := _versioned_now(world, name)) is ABSENT:
            fix = f"Create bucket {name} first, and have the replication depend on it."
            raise Refusal(key, f"{role}, bucket {name}, does not exist at that point", fix, patience=patience)
        if versioned is False:
            fix = f"Name the resource that enables versioning on {name} in the replication's depends_on, adding one if there is none."
            raise Refusal(
                key, f"{role}, bucket {name}, has no versioning at that point", fix, patience=patience
            )
    there = _replication_now(world, bucket)
    verb = Verb.CREATED if there is ABSENT else Verb.OVERWROTE if change.creates else Verb.UPDATED
    world.put(change, verb, key, there, values)


def _check_may_suspend(bucket: str, world: World) -> None:
    if isinstance(_replication_now(world, bucket), dict):
        reason = f"S3 does not suspend versioning on bucket {bucket} while it replicates"
        fix = "Remove the replication first, and have it depend on the versioning resource."
        raise Refusal(ReplicationKey(bucket), reason, fix)


def _check_rules(key: ReplicationKey, attributes: Attributes) -> None:
    """A `filter` selects S3's second schema, which has rules of its own."""
    priorities = []
    for rule in blocks(attributes, "rule"):
        if not is_known([rule.get("delete_marker_replication"), rule.get("priority")]) or not isinstance(
            rule.get("filter", []), list | dict
        ):
            continue
        label = f"rule {text(rule, 'id')}" if text(rule, "id") else "a rule"
        scope, markers = block(rule, "filter"), blocks(rule, "delete_marker_replication")
        if blocks(rule, "filter") and not markers:
            fix = 'Add delete_marker_replication { status = "Disabled" } to the rule.'
            raise Refusal(key, f"{label} has a filter and no delete_marker_replication", fix, "rule")
        if markers and not blocks(rule, "filter"):
            fix = "Add an empty filter {} to the rule, and move any prefix into it."
            raise Refusal(key, f"{label} has delete_marker_replication and no filter", fix, "rule")
        by_tag = blocks(scope, "tag") or is_set(block(scope, "and"), "tags")
        if by_tag and markers and text(markers[0], "status") == "Enabled":
            fix = 'Set its delete_marker_replication to "Disabled".'
            raise Refusal(
                key, f"{label} filters by tag, and S3 cannot replicate delete markers by tag", fix, "rule"
            )
        if text(block(rule, "existing_object_replication"), "status") == "Enabled":
            fix = "Delete that block, and copy existing objects with S3 Batch Replication."
            raise Refusal(
                key, f"{label} has existing_object_replication, which S3 no longer takes", fix, "rule"
            )
        if blocks(rule, "filter"):
            priorities.append(text(rule, "priority") or "0")
    if len(set(priorities)) < len(priorities):
        raise Refusal(
            key, "two rules have the same priority", "Give each rule a priority of its own.", "rule"
        )
