"""Fill in the values that a plan leaves unknown, where they can be known."""

from auditor.model.attributes import blocks, flag, text
from auditor.model.names import canonical_name
from auditor.model.unknown import UNKNOWN
from auditor.predict.changes.references import References, the_one
from auditor.predict.changes.unknown_certificates import (
    domains_to_validate,
    resolve_certificate_users,
    resolve_certificates,
    resolve_validation_records,
)
from auditor.predict.scenario import Apply
from auditor.services import catalog
from auditor.services.acm.certificate import validation_records_in
from auditor.services.cloud import Cloud
from auditor.services.fetch_request import FetchRequest
from auditor.services.route53.record import expanded_name
from auditor.services.route53.resources import zone_id_in
from auditor.services.route53.zone import Zone
from auditor.services.simulated import placeholder
from auditor.terraform.change import Action, Change

_IN_ZONES = (catalog.RECORD.name, catalog.EXCLUSIVE.name)


def want_for_resolving(apply: Apply, wants: FetchRequest) -> None:
    for change in apply.changes:
        if change.type in _IN_ZONES and change.action is not Action.NO_OP:
            wants.zone_list = True
            wants.zones |= {zone_id_in(change.before), zone_id_in(change.after)} - {""}
        elif change.type == catalog.CERTIFICATE.name:
            known = {record.domain for record in validation_records_in(change.before)}
            wants.certificate_domains |= set(domains_to_validate(change)) - known
            wants.zone_list |= bool(domains_to_validate(change))


def resolve(apply: Apply, cloud: Cloud) -> None:
    """Each kind comes after the kinds that it takes values from."""
    peers = References(apply)
    _name_what_is_new(peers)
    resolve_certificates(apply, peers, cloud)
    resolve_validation_records(peers)
    zones = {zone.id: zone for c in peers.written(catalog.ZONE.name) if (zone := Zone.planned(c.after))}
    for change in (change for kind in _IN_ZONES for change in peers.written(kind)):
        if change.after.get("zone_id") is UNKNOWN:
            change.after["zone_id"] = _zone_id(change, peers, cloud) or UNKNOWN
    for change in peers.written(catalog.RECORD.name):
        _name_in_full(
            change,
            zones.get(zone_id_in(change.after)) or cloud.route53.zones.by_id.get(zone_id_in(change.after)),
        )
    resolve_certificate_users(apply, peers)
    _resolve_buckets(peers)


def _name_what_is_new(peers: References) -> None:
    for kind, name in ((catalog.ZONE, "zone_id"), (catalog.DISTRIBUTION, "id"), (catalog.BUCKET, "bucket")):
        for change in peers.written(kind.name):
            if change.creates and not text(change.after, name):
                change.after[name] = placeholder(change.address)


def _zone_id(change: Change, peers: References, cloud: Cloud) -> str:
    was = zone_id_in(change.before)
    sources = peers.sources(change, "zone_id", catalog.ZONE.name)
    ids = {_looked_up(s, was, peers, cloud) if s.mode == "data" else zone_id_in(s.after) for s in sources}
    if len(ids) == 1:
        return ids.pop()
    if was in ids:
        return was
    if source := the_one(change, [source for source in sources if source.mode == "managed"], was):
        return zone_id_in(source.after)
    if was and not sources:
        change.assumptions += (f"the zone of {change.address} turns out to be the same",)
        return was
    return ""


def _looked_up(lookup: Change, was: str, peers: References, cloud: Cloud) -> str:
    """A deferred lookup finds the zone that it found before, unless the apply makes one of that name."""
    name = canonical_name(text(lookup.after, "name"))
    private = flag(lookup.after, "private_zone") or bool(text(lookup.after, "vpc_id"))
    made = (Zone.planned(change.after) for change in peers.written(catalog.ZONE.name) if change.creates)
    for zones in (filter(None, made), cloud.route53.zones.named(name)):
        ids = [zone.id for zone in zones if (zone.name, zone.private) == (name, private)]
        if len(ids) == 1 or was in ids:
            return was if was in ids else ids[0]
    return zone_id_in(lookup.after) or ("" if name else was)


def _name_in_full(change: Change, zone: Zone | None) -> None:
    if change.after.get("name") is UNKNOWN and change.action is Action.REPLACE:
        change.assumptions += (f"the name of {change.address} turns out to be the same",)
        unknown = (name for name in ("name", "type", "set_identifier") if change.after.get(name) is UNKNOWN)
        change.after |= {name: change.before.get(name) for name in unknown}
    if zone and isinstance(name := change.after.get("name"), str):
        change.after["fqdn"] = expanded_name(name, zone.name)


def _resolve_buckets(peers: References) -> None:
    for change in (*peers.written(catalog.VERSIONING), *peers.written(catalog.REPLICATION.name)):
        if change.after.get("bucket") is UNKNOWN:
            sources = peers.sources(change, "bucket", catalog.BUCKET.name, catalog.VERSIONING)
            if source := the_one(change, sources, text(change.before, "bucket")):
                change.after["bucket"] = source.after.get("bucket", UNKNOWN)
    for change in peers.written(catalog.REPLICATION.name):
        targets = peers.referred_to(change, "rule", catalog.BUCKET.name)
        for destination in (
            found for rule in blocks(change.after, "rule") for found in blocks(rule, "destination")
        ):
            if destination.get("bucket") is UNKNOWN and len(new := [t for t in targets if t.creates]) == 1:
                destination["bucket"] = f"arn:aws:s3:::{text(new[0].after, 'bucket')}"
