"""Everything that has been gathered about one name."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from auditor.model.incident import ZoneRef
from auditor.model.keys import RecordKey
from auditor.model.presence import ABSENT, Reading, Unread
from auditor.services.acm.certificate import ValidationRecord
from auditor.services.cloud import Cloud
from auditor.services.route53.record import ApiRecord
from auditor.why.cloudtrail.history import Trail
from auditor.why.ownership import Ownership
from auditor.why.route53_answers import place_of


@dataclass(frozen=True, slots=True)
class OlderSnapshot:
    name: str
    """With its date, for reports."""
    records: dict[RecordKey, ApiRecord]
    zone_names: dict[str, str]


@dataclass(kw_only=True)
class WhyContext:
    name: str
    type: str | None
    cloud: Cloud
    ownership: Ownership
    older: OlderSnapshot | None = None
    needed: dict[RecordKey, ValidationRecord] = field(default_factory=dict)
    """The validation records that certificates lack."""
    dead_ends: set[str] = field(default_factory=set)
    """Names in our zones that the name leads to, and that nothing answers for."""
    wildcards: set[str] = field(default_factory=set)
    """Those that might have answered for a name that nothing answers for."""
    undelegated: dict[RecordKey, ApiRecord] = field(default_factory=dict)
    """The NS records that would lead queries to the zone that holds the name."""
    pointers: dict[str, list[RecordKey]] = field(default_factory=dict)
    """Aliases and CNAMEs, by their target."""
    trail: Trail | None = None
    """None until CloudTrail has been searched."""

    def asks_about(self, key: RecordKey) -> bool:
        return self.is_named(key) or self.role_of(key) is not None

    def is_named(self, key: RecordKey) -> bool:
        """A CNAME answers for every type."""
        return key.name == self.name and (self.type in (None, key.type) or key.type == "CNAME")

    def role_of(self, key: RecordKey) -> str | None:
        """How the name depends on a record that is not as it should be."""
        if key in self.needed:
            return f"It validates a certificate for {self.name}."
        if key in self.undelegated:
            return f"It delegates the zone that holds {self.name}."
        if key.name in self.dead_ends:
            return f"{self.name} leads to it."
        if key.name in self.wildcards and self.type in (None, key.type) and key not in self.at(key.name):
            return f"It would answer for {self.name}."
        return None

    def is_wanted(self, key: RecordKey) -> bool:
        return bool(self.ownership.owners(key)) or key in self.needed or key in self.undelegated

    def record(self, key: RecordKey) -> Reading[ApiRecord]:
        records = self.cloud.route53.records_at(key.zone_id, key.name)
        return records if isinstance(records, Unread) else records.get(key, ABSENT)

    def at(self, name: str) -> dict[RecordKey, ApiRecord]:
        """The live records at a name, in every zone that was read."""
        route53 = self.cloud.route53
        by_zone = (route53.records_at(zone.id, name) for zone in route53.zones.over(name))
        return {key: record for found in by_zone if isinstance(found, dict) for key, record in found.items()}

    def expected(self) -> set[RecordKey]:
        """The records asked about that a state, a certificate or an older snapshot knows of."""
        remembered: Iterable[RecordKey] = self.older.records if self.older else ()
        known = (*self.ownership.records(), *self.needed, *self.undelegated, *remembered)
        return set(filter(self.asks_about, known))

    def place(self, zone_id: str) -> ZoneRef:
        route53 = self.cloud.route53
        if zone := route53.zones.by_id.get(zone_id):
            return place_of(zone)
        deletion = self.trail.zone_deletion(zone_id) if self.trail else None
        return ZoneRef(
            id=zone_id,
            name=self.ownership.zone_name(zone_id)
            or (self.older.zone_names.get(zone_id) if self.older else None),
            account=deletion.account if deletion else None,
            deleted=route53.zone(zone_id) is ABSENT,
        )
