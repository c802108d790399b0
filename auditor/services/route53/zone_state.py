"""Zones and records as they stand partway through an apply."""

from auditor.model.diff import Values
from auditor.model.keys import RecordKey, ZoneKey
from auditor.model.names import is_under
from auditor.model.presence import ABSENT, Reading, Unread
from auditor.services.route53.live import Records
from auditor.services.route53.record import record_from_api
from auditor.services.route53.zone import Zone
from auditor.services.simulated import SimulationContext, World, is_placeholder


def zone_now(world: World, zone_id: str) -> Reading[Zone]:
    if is_placeholder(zone_id):
        return world.context.once(_new_zones).get(zone_id, ABSENT)
    return world.get(ZoneKey(zone_id), lambda: world.cloud.route53.zone(zone_id))


def _new_zones(context: SimulationContext) -> dict[str, Zone]:
    """Whatever is written to a new zone depends on it, so it may be taken to exist from the start."""
    made = (change for change in context.changes_by_type["aws_route53_zone"] if change.creates)
    return {zone.id: zone for change in made if (zone := Zone.planned(change.after))}


def zones_over(world: World, name: str) -> list[Zone]:
    world.looked_at(world.cloud.route53.zones.unread)
    live = [zone for zone in world.cloud.route53.zones.over(name) if zone_now(world, zone.id) is not ABSENT]
    return live + [zone for zone in world.context.once(_new_zones).values() if is_under(name, zone.name)]


def records_at(world: World, zone_id: str, name: str) -> dict[RecordKey, Values]:
    """Empty if they cannot be read, which then leaves the world blind or the zone out of sight."""
    live = {} if is_placeholder(zone_id) else world.looked_at(world.cloud.route53.records_at(zone_id, name))
    changed = {key: now for key, now in world.changed(RecordKey, name).items() if key.zone_id == zone_id}
    return _merged(live, changed)


def records_in(world: World, zone_id: str) -> dict[RecordKey, Values]:
    live = {} if is_placeholder(zone_id) else world.looked_at(world.cloud.route53.records_in(zone_id))
    changed = {
        e.key: e.after for e in world.journal if isinstance(e.key, RecordKey) and e.key.zone_id == zone_id
    }
    return _merged(live, changed)


def _merged(live: Records | Unread, changed: dict[RecordKey, Reading[Values]]) -> dict[RecordKey, Values]:
    stored = (
        {} if isinstance(live, Unread) else {key: record_from_api(record) for key, record in live.items()}
    )
    return {key: values for key, values in (stored | changed).items() if isinstance(values, dict)}
