"""Refresh comes first in an apply: what has vanished is created, and the rest is set against what is live."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from auditor.inventory.claims import Claim
from auditor.inventory.inventory import Inventory
from auditor.inventory.stack import Stack
from auditor.model.attributes import Attributes, block, blocks, flag, text
from auditor.model.diff import Values, diff
from auditor.model.keys import CertificateKey, arn_region, zone_id_of
from auditor.model.presence import ABSENT, Unread
from auditor.model.schema import as_attributes
from auditor.model.unknown import UNKNOWN
from auditor.services import catalog
from auditor.services.cloud import Cloud
from auditor.services.s3.resources import INLINE, INLINE_IS_COMPUTED, bucket_in
from auditor.terraform.change import Action, Change
from auditor.terraform.state import Instance

_RECORD_SETS = "resource_record_set"
_VERSIONED: dict[str, tuple[str, Attributes]] = {
    catalog.BUCKET.name: ("versioning", {"enabled": True}),
    catalog.VERSIONING: ("versioning_configuration", {"status": "Enabled"}),
}
_REFRESHES_DEPOSED = (1, 0)


def vanished(stack: Stack, inventory: Inventory) -> set[Instance]:
    """What a refresh drops. A record whose zone is gone stays: only a new zone can bring it back."""
    route53 = inventory.cloud.route53
    gone = {
        claim.instance
        for claim in inventory.of_stack(stack)
        if claim.kind not in (catalog.BUCKET, catalog.EXCLUSIVE) and inventory.live(claim) is ABSENT
        if claim.kind is catalog.ZONE or route53.zone(zone_id_of(claim.key) or "") is not ABSENT
    }
    return gone | {claim.instance for claim in inventory.of_stack(stack) if _is_sought_elsewhere(claim)}


def _is_sought_elsewhere(claim: Claim) -> bool:
    """Whether a certificate has been given the provider of another region, in which ACM does not find it."""
    configured = claim.stack.configured
    # From provider 6 on, a state says in which region to look.
    if not isinstance(claim.key, CertificateKey) or not configured or "region" in claim.instance.attributes:
        return False
    written = configured.instance(claim.instance.address)
    if written is None or written.provider is None or written.provider.origin(("region",)).defaults:
        return False
    return text(dict(written.provider.values), "region") not in ("", arn_region(claim.key.id))


def deposed_left(stack: Stack, cloud: Cloud) -> Iterator[Instance]:
    """The deposed objects that a refresh keeps, and that the apply then destroys."""
    for instance in stack.state.instances:
        if not instance.deposed:
            continue
        if instance.type == catalog.RECORD.name and stack.state.release >= _REFRESHES_DEPOSED:
            keys = catalog.RECORD.objects(instance.attributes, cloud)
            if any(catalog.RECORD.read(cloud, key) is ABSENT for key in keys):
                continue
        yield instance


def refreshed(change: Change, cloud: Cloud) -> Attributes:
    """`before` with what AWS holds instead, after a change by hand or an update that was refused."""
    kind = catalog.TYPES.get(change.type)
    if change.type in _VERSIONED and isinstance(cloud.s3.replication(bucket_in(change.before)), dict):
        name, enabled = _VERSIONED[change.type]  # S3 replicates only from a bucket that has versioning
        return change.before | {name: [block(change.before, name) | enabled]}
    if kind is None or not kind.spelled_as_attributes:
        return change.before
    found: Attributes = {}
    for key, stored in kind.objects(change.before, cloud).items():
        if isinstance(live := kind.read(cloud, key), dict):
            names = change.before.keys() & {str(each.path[0]) for each in diff(stored, live)} - {"tags"}
            found |= as_attributes({name: live[name] for name in names})
    return change.before | found if found else change.before


def altered(change: Change, edits: Iterable[str], stack: Stack, cloud: Cloud) -> frozenset[str]:
    """The attributes that an update in place surely has to write. `edits` are known without AWS."""
    names = _altered_unaudited(change) if change.type not in catalog.TYPES else _altered(change, stack, cloud)
    return frozenset(name for name in (*names, *edits) if not stack.ignores(change.address, (name,)))


def refused_edits(change: Change, stack: Stack) -> frozenset[str]:
    """The arguments that break a rule as written and not as stored, so that they must have been edited.

    Canonical values miss such an edit where it takes away what equals a default.
    """
    row = catalog.ROWS.get(change.type)
    if row is None:
        return frozenset()
    unlike = frozenset(name for name, value in change.after.items() if value != change.before.get(name))
    update = replace(change, action=Action.UPDATE, altered=unlike)
    rules = [rule for request in row.requests for rule in request.newly_broken(update, stack.provider)]
    if all(rule.attribute for rule in rules):
        return frozenset(rule.attribute.partition(".")[0] for rule in rules if rule.attribute)
    return unlike


def _altered(change: Change, stack: Stack, cloud: Cloud) -> Iterator[str]:
    kind = catalog.TYPES[change.type]
    if kind is catalog.BUCKET and _switches_versioning(change):
        yield "versioning"
    if kind is catalog.BUCKET and not blocks(change.after, INLINE):
        removes = stack.provider.within(None, INLINE_IS_COMPUTED) and change.after.get(INLINE) is not UNKNOWN
        if removes and isinstance(cloud.s3.replication(text(change.before, "id")), dict):
            yield INLINE
        return
    if kind is catalog.BUCKET and not blocks(change.before, INLINE):
        yield INLINE  # a bucket that has had no replication was not asked for one
    wanted = kind.objects(change.after, cloud, from_config=True)
    if kind is catalog.EXCLUSIVE and has_unlisted_records(change, cloud):
        yield _RECORD_SETS
    if kind is catalog.RECORD and wanted and wanted.keys() != kind.objects(change.before, cloud).keys():
        yield "type"
    if any(
        viewer.get("acm_certificate_arn") is UNKNOWN for viewer in blocks(change.after, "viewer_certificate")
    ):
        yield "viewer_certificate"
    for key, values in wanted.items():
        live = kind.read(cloud, key)
        if isinstance(live, Unread):  # taking it for a no-op would let it hold on to what it gives up
            live = kind.objects(change.before, cloud).get(key, live)
        if live is ABSENT and kind in (catalog.BUCKET, catalog.EXCLUSIVE):
            yield INLINE if kind is catalog.BUCKET else _RECORD_SETS
        elif isinstance(live, dict):
            paths = (kind.own_path(found.path) for found in diff(values, live))
            yield from (str(path[0]) for path in paths if not stack.ignores(change.address, path))
            yield from _set_or_cleared(change, values, live)


def _set_or_cleared(change: Change, wanted: Values, live: Values) -> Iterator[str]:
    """The arguments that gain or lose a value, where having none is unknown in canonical form."""
    for name in wanted.keys() & change.before.keys():
        written = change.after.get(name)
        is_blurred = UNKNOWN in (wanted[name], live.get(name))
        if is_blurred and isinstance(written, int) and bool(written) != bool(change.before[name]):
            yield name


def _switches_versioning(bucket: Change) -> bool:
    was = flag(block(bucket.before, "versioning"), "enabled")
    wanted = (each.get("enabled", False) for each in blocks(bucket.after, "versioning"))
    return any(isinstance(enabled, bool) and enabled != was for enabled in wanted)


def has_unlisted_records(change: Change, cloud: Cloud) -> bool:
    zone_id = text(change.after, "zone_id")
    zone, records = cloud.route53.zones.by_id.get(zone_id), cloud.route53.records_in(zone_id)
    listed = catalog.EXCLUSIVE.objects(change.after, cloud, from_config=True)
    if zone is None or not listed or not isinstance(records, dict):
        return False
    return any(key not in listed and not zone.is_built_in(key) for key in records)


def _altered_unaudited(change: Change) -> Iterator[str]:
    return (name for name, value in change.after.items() if _surely_differs(value, change.before.get(name)))


def _surely_differs(written: object, stored: object) -> bool:
    if isinstance(written, dict) and isinstance(stored, dict):
        return any(_surely_differs(value, stored.get(name)) for name, value in written.items())
    if isinstance(written, list) and isinstance(stored, list) and len(written) == len(stored) == 1:
        return _surely_differs(written[0], stored[0])
    return isinstance(written, str) and isinstance(stored, str) and written != stored
