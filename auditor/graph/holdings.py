"""What the states say was ours.

A load balancer, a distribution or a zone that no audited account lists may be another account's. Only a
state that holds it shows that it was deleted.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from auditor.inventory.stack import Stack
from auditor.model.attributes import text, texts
from auditor.model.finding import Owner
from auditor.model.keys import Key, arn_account
from auditor.model.names import canonical_name
from auditor.services import catalog
from auditor.services.route53.resources import zone_id_in
from auditor.services.targets.held import LOAD_BALANCERS, TargetKey, targets_of

_FRONTED = ("aws_api_gateway_domain_name", "aws_cognito_user_pool_domain")


@dataclass
class Holdings:
    owners: dict[Key, Owner] = field(default_factory=dict)
    """Of load balancers, distributions' domains and buckets."""
    fronts: set[Key] = field(default_factory=set)
    """The distributions that AWS runs for an API's or a user pool's domain, and that no account lists."""
    zones: dict[str, dict[str, frozenset[str]]] = field(default_factory=dict)
    """Each zone's name servers, by its name and id."""

    @classmethod
    def of(cls, stacks: Iterable[Stack], accounts: Collection[str]) -> "Holdings":
        """What the stacks hold in these accounts."""
        held = cls()
        for stack in stacks:
            for type_name in (*LOAD_BALANCERS, catalog.DISTRIBUTION.name, catalog.BUCKET.name):
                for instance in stack.by_type.get(type_name, ()):
                    attributes = instance.attributes
                    if arn_account(text(attributes, "arn")) not in ("", *accounts):
                        continue
                    keys = list(targets_of(type_name, attributes))
                    if type_name == catalog.DISTRIBUTION.name:
                        keys = [TargetKey(canonical_name(text(attributes, "domain_name")))]
                    held.owners |= dict.fromkeys(keys, Owner(stack.name, instance.address))
            for type_name in _FRONTED:
                for instance in stack.by_type.get(type_name, ()):
                    held.fronts.update(targets_of(type_name, instance.attributes))
            for instance in stack.by_type.get(catalog.ZONE.name, ()):
                name = canonical_name(text(instance.attributes, "name"))
                servers = frozenset(map(canonical_name, texts(instance.attributes, "name_servers")))
                held.zones.setdefault(name, {})[zone_id_in(instance.attributes)] = servers
        return held
