"""The ordinary changes that could come, for a stack that has no plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from auditor.inventory.claims import Claim
from auditor.inventory.inventory import Inventory
from auditor.model.attributes import flag
from auditor.model.keys import Key, RecordKey, ReplicationKey, arn_region, zone_id_of
from auditor.predict.outline import Outline
from auditor.predict.ripple import Ripple
from auditor.predict.scenario import Apply, Scenario, Source
from auditor.services import catalog
from auditor.services.acm.certificate import validated_domain, validation_records_in
from auditor.services.wants import Wants
from auditor.terraform.change import Action, Change
from auditor.terraform.state import Instance


def want_bystanders(inventory: Inventory) -> Wants:
    """Other certificates that renew with the states' records, in the regions that the states use."""
    wants = Wants(
        certificate_regions={arn_region(str(c.key)) for c in inventory.of_type(catalog.CERTIFICATE)} - {""}
    )
    for claim in inventory.of_type(catalog.RECORD):
        if isinstance(claim.key, RecordKey) and (domain := validated_domain(claim.key, claim.values)):
            wants.certificate_domains.add(domain)
    return wants


class WhatIfs:
    def __init__(self, inventory: Inventory, outline: Outline, changing: set[Instance]) -> None:
        """`changing` are the instances that the next applies replace or drop anyway."""
        self._inventory = inventory
        self._outline = outline
        self._changing = changing
        self._ripple = Ripple(outline)

    def scenarios(self) -> Iterator[Scenario]:
        """The likeliest first, since each harm is told once."""
        claims = self._inventory.of_stack(self._outline.stack)
        steady = defaultdict(list)
        for claim in claims:
            if claim.instance not in self._changing:
                steady[claim.kind].append(claim)
        certificates = [claim.instance for claim in steady[catalog.CERTIFICATE]]
        yield from self._names_added(certificates)
        yield from self._records_replaced(steady[catalog.RECORD])
        yield from self._owners_removed([*steady[catalog.RECORD], *steady[catalog.REPLICATION]])
        yield from self._certificates_retired(certificates)
        yield from self._zones_removed(steady[catalog.ZONE], claims)

    def _names_added(self, certificates: list[Instance]) -> Iterator[Scenario]:
        for certificate in certificates:
            changes = (
                self._ripple.of_replacing(certificate)
                if validation_records_in(certificate.attributes)
                else []
            )
            if changes and all(change.create_first is not None for change in changes if change.destroys):
                yield self._scenario(f"a name is added to {certificate.address}, which replaces it", changes)

    def _records_replaced(self, records: list[Claim]) -> Iterator[Scenario]:
        for claim in records:
            if self._outline.creates_first(claim.instance):
                changes = self._ripple.of_replacing(claim.instance)
                # Without allow_overwrite the create fails, and nothing is lost.
                if flag(changes[0].after, "allow_overwrite"):
                    yield self._scenario(
                        f"{claim.instance.address} is replaced, as by a taint or a deferred zone lookup",
                        changes,
                    )

    def _owners_removed(self, claims: list[Claim]) -> Iterator[Scenario]:
        for claim in claims:
            if self._has_another_owner(claim.key):
                yield self._removal(f"{claim.instance.address} is removed", [claim.instance])

    def _certificates_retired(self, certificates: list[Instance]) -> Iterator[Scenario]:
        acm = self._inventory.cloud.acm
        for certificate in certificates:
            shared = any(
                len(acm.renewing_with(r.name)) > 1 for r in validation_records_in(certificate.attributes)
            )
            if shared and (records := list(self._ripple.validation_records(certificate))):
                # Forgetting it takes it out of the picture, whether or not it could be destroyed.
                scenario = self._removal(
                    f"{certificate.address} is removed with its validation records", records
                )
                scenario.applies[0].changes.append(Change.of(certificate, Action.FORGET))
                yield scenario

    def _zones_removed(self, zones: list[Claim], claims: Sequence[Claim]) -> Iterator[Scenario]:
        for zone in zones:
            if flag(zone.instance.attributes, "force_destroy"):
                own = [claim for claim in claims if zone_id_of(claim.key) == str(zone.key)]
                scenario = self._removal(
                    f"{zone.instance.address} is removed", list(dict.fromkeys(c.instance for c in own))
                )
                certificates = (claim.instance for claim in claims if claim.kind is catalog.CERTIFICATE)
                scenario.applies[0].changes += (Change.of(item, Action.FORGET) for item in certificates)
                yield scenario

    def _has_another_owner(self, key: Key) -> bool:
        """An exclusive list is meant to repeat the records of its zone."""
        claims = [
            claim for claim in self._inventory.claims.owning(key) if claim.kind is not catalog.EXCLUSIVE
        ]
        staying = sum(claim.instance not in self._changing for claim in claims)
        return (
            isinstance(key, RecordKey | ReplicationKey)
            and staying + len(self._inventory.recorded_owners.get(key, ())) > 1
        )

    def _removal(self, condition: str, instances: list[Instance]) -> Scenario:
        changes = [Change.of(instance, Action.DELETE) for instance in instances]
        for change in changes:
            change.create_first = bool(change.create_first)
        return self._scenario(condition, changes)

    def _scenario(self, condition: str, changes: list[Change]) -> Scenario:
        return Scenario(Source.WHAT_IF, [Apply(self._outline, changes)], condition)
