"""What an apply does to Route 53, which is a map from key to value."""

from auditor.model.attributes import Attributes, flag, text
from auditor.model.diff import differs
from auditor.model.keys import RecordKey, ZoneKey
from auditor.model.presence import ABSENT, Unread
from auditor.services.acm.certificate import validated_domain, validation_records_in
from auditor.services.cloud import Cloud
from auditor.services.fetch_request import FetchRequest
from auditor.services.route53 import record_rules
from auditor.services.route53.exclusive import listed_records
from auditor.services.route53.record import record_from_terraform
from auditor.services.route53.resources import key_of_record, zone_id_in
from auditor.services.route53.taken_key import refusal_of_taken
from auditor.services.route53.zone import Zone
from auditor.services.route53.zone_state import records_at, records_in, zone_now
from auditor.services.simulated import (
    Effects,
    Footprint,
    Refusal,
    SimulationContext,
    Verb,
    World,
    is_placeholder,
)
from auditor.terraform.change import Action, Change
from auditor.terraform.snippets import forget

_REPORTS_REFUSED_DELETES = ((5, 51, 0), (5, 53, 0))
_NAMED_IN_A_REASON = 3


def name_slot(name: str) -> tuple[str, str]:
    return "name", name


class RecordEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
        for key in _keys(change, cloud):
            if not is_placeholder(key.zone_id):
                wants.names[key.zone_id].add(key.name)
        old = key_of_record(change.before, cloud)
        if old is None or not (change.destroys or old != key_of_record(change.after, cloud)):
            return
        if zone := cloud.route53.zones.by_id.get(old.zone_id):  # its SOA tells how long a gap is cached
            wants.names[zone.id].add(zone.name)
        if domain := validated_domain(old, record_from_terraform(change.before)):
            wants.certificate_domains.add(domain)
            wants.names_anywhere.add(old.name)

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        keys = _keys(change, cloud)
        return Footprint([name_slot(key.name) for key in keys], [ZoneKey(key.zone_id) for key in keys])

    def write(self, change: Change, world: World) -> None:
        """A create is an UPSERT with `allow_overwrite`. An update to another key is one atomic batch."""
        key = key_of_record(change.after, world.cloud)
        if key is None:
            return
        certificate = world.context.once(_certificates_by_record).get(key.name)
        record_rules.check_text(change, key)
        record_rules.check_instance_key(change, key, certificate)
        if isinstance(zone := zone_now(world, key.zone_id), Unread):
            return
        if zone is ABSENT:
            reason = f"zone {key.zone_id} does not exist"
            raise Refusal(key, reason, "Point zone_id at the zone that holds the domain now.", "zone_id")
        record_rules.check_place(key, zone)
        values, there = (
            record_from_terraform(change.after, from_config=True),
            records_at(world, key.zone_id, key.name),
        )
        old = key_of_record(change.before, world.cloud) if change.action is Action.UPDATE else None
        left_behind = there.pop(old, ABSENT) if old and old != key else ABSENT
        record_rules.check_neighbours(key, values, there)
        taken = key in there or (is_placeholder(zone.id) and zone.is_built_in(key))
        if taken and old != key and not flag(change.after, "allow_overwrite"):
            raise refusal_of_taken(change, key, certificate, world)
        if old:
            world.remove(change, old, left_behind)
        verb = Verb.UPDATED if old == key else Verb.OVERWROTE if key in there else Verb.CREATED
        world.put(change, verb, key, there.get(key, ABSENT), values)

    def destroy(self, change: Change, world: World) -> None:
        """The provider deletes whatever is at the key, whatever its values, and succeeds if nothing is."""
        key = key_of_record(change.before, world.cloud)
        if key is None or not isinstance(zone := zone_now(world, key.zone_id), Zone):
            return
        if not zone.is_built_in(key):
            world.remove(change, key, records_at(world, key.zone_id, key.name).get(key, ABSENT))
        elif world.provider.within(*_REPORTS_REFUSED_DELETES):
            reason = (
                f"Route 53 never deletes a zone's own {key.type} record, "
                "and this provider reports the refusal"
            )
            fix = "Upgrade the provider to 5.53 or later, or drop the resource from state instead."
            raise Refusal(key, reason, fix, snippet=forget(change.address, change.key is None))


class ZoneEffects(Effects):
    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
        if change.destroys:
            _want_whole_zone(_zone_id(change.before), cloud, wants)

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        return Footprint([ZoneKey(_zone_id(change.before))] if change.destroys else [])

    def destroy(self, change: Change, world: World) -> None:
        if not isinstance(zone := zone_now(world, _zone_id(change.before)), Zone):
            return
        left = {
            key: values for key, values in records_in(world, zone.id).items() if not zone.is_built_in(key)
        }
        if left and not flag(change.before, "force_destroy"):
            names = ", ".join(sorted(map(str, left))[:_NAMED_IN_A_REASON])
            more = f" and {len(left) - _NAMED_IN_A_REASON} more" if len(left) > _NAMED_IN_A_REASON else ""
            fix = (
                "Have their owners move or remove those records first. "
                "force_destroy would delete them unseen."
            )
            raise Refusal(ZoneKey(zone.id), f"zone {zone.name} still holds {names}{more}", fix)
        for key, values in left.items():
            world.remove(change, key, values, Verb.SWEPT)
        world.remove(change, ZoneKey(zone.id), zone)


class ExclusiveEffects(Effects):
    """Writing the list deletes all else in the zone. Destroying it deletes nothing."""

    def want(self, change: Change, cloud: Cloud, wants: FetchRequest) -> None:
        if change.writes and (zone_id := zone_id_in(change.after)) and not is_placeholder(zone_id):
            _want_whole_zone(zone_id, cloud, wants)

    def footprint(self, change: Change, cloud: Cloud) -> Footprint:
        return Footprint([ZoneKey(zone_id_in(change.after))] if change.writes else [])

    def write(self, change: Change, world: World) -> None:
        listed, zone_id = listed_records(change.after), zone_id_in(change.after)
        if listed is None or not isinstance(zone := zone_now(world, zone_id), Zone):
            return
        record_rules.check_list(change, zone, listed)
        there, shown = records_in(world, zone_id), listed_records(change.applied or change.before) or {}
        for key, values in there.items():
            if key not in listed and not zone.is_built_in(key):
                world.remove(change, key, values, Verb.DELETED if key in shown else Verb.SWEPT)
        for key, values in listed.items():
            if key not in there:
                world.put(change, Verb.CREATED, key, ABSENT, values)
            elif differs(there[key], values):
                world.put(change, Verb.UPDATED if key in shown else Verb.OVERWROTE, key, there[key], values)


def _keys(change: Change, cloud: Cloud) -> list[RecordKey]:
    return [key for attributes in (change.before, change.after) if (key := key_of_record(attributes, cloud))]


def _zone_id(zone: Attributes) -> str:
    return zone_id_in(zone) or text(zone, "id")


def _want_whole_zone(zone_id: str, cloud: Cloud, wants: FetchRequest) -> None:
    wants.whole_zones.add(zone_id)
    records = cloud.route53.records_in(zone_id)
    for key in () if isinstance(records, Unread) else records:
        values = cloud.route53.record(key) if key.name.startswith("_") else None
        if isinstance(values, dict) and (domain := validated_domain(key, values)):
            wants.certificate_domains.add(domain)
            wants.names_anywhere.add(key.name)


def _certificates_by_record(context: SimulationContext) -> dict[str, Change]:
    changes = context.changes_by_type["aws_acm_certificate"]
    return {record.name: change for change in changes for record in validation_records_in(change.after)}
