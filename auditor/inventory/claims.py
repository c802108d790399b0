"""Which resource instances claim which objects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from auditor.inventory.stack import Stack
from auditor.model.attributes import text, texts
from auditor.model.diff import Values
from auditor.model.finding import Owner
from auditor.model.keys import Key, NamedKey
from auditor.model.unknown import UNKNOWN
from auditor.services.catalog import BUCKET, TYPES
from auditor.services.cloud import Cloud
from auditor.services.resource_type import Holding, ResourceType
from auditor.services.s3.resources import INLINE
from auditor.terraform.state import Instance, State


@dataclass(slots=True, eq=False)
class Claim:
    stack: Stack
    instance: Instance
    kind: ResourceType
    holding: Holding
    key: Key
    objects: Mapping[Key, Values] = field(repr=False)
    """All that the instance holds."""

    @property
    def values(self) -> Values:
        return self.objects[self.key]

    @property
    def owner(self) -> Owner:
        return Owner(self.stack.name, self.instance.address)

    @property
    def owns(self) -> bool:
        return self.holding in (Holding.OWNS, Holding.MAY_OWN)


class Claims:
    def __init__(self, claims: Iterable[Claim]) -> None:
        self.by_key: dict[Key, list[Claim]] = defaultdict(list)
        for claim in claims:
            self.by_key[claim.key].append(claim)
        for key, rivals in self.by_key.items():
            if len(rivals) > 1 and any(claim.holding is Holding.OWNS for claim in rivals):
                self.by_key[key] = [claim for claim in rivals if claim.holding is not Holding.MAY_OWN]
        self.by_key = dict(self.by_key)

    def __iter__(self) -> Iterator[Claim]:
        for claims in self.by_key.values():
            yield from claims

    def owning(self, key: Key) -> list[Claim]:
        return [claim for claim in self.by_key.get(key, ()) if claim.owns]


def known_as(claim: Claim) -> str:
    """The name that people know an object by, where its key is an id or an ARN; else nothing."""
    if not isinstance(claim.key, NamedKey):
        return ""
    attributes = claim.instance.attributes
    names = (
        min(texts(attributes, "aliases"), default=""),
        *(text(attributes, name) for name in ("domain_name", "name", "fqdn", "ip_address")),
    )
    return next((name.removesuffix(".") for name in names if name and name != claim.key.id), "")


def audited(state: State) -> Iterator[Instance]:
    return (item for item in state.current.values() if item.managed and item.type in TYPES)


def holding_of(stack: Stack, instance: Instance) -> Holding | None:
    kind = TYPES[instance.type]
    # Only a bucket's holding depends on what is written, and evaluating the rest would be wasted.
    written = stack.argument(instance, INLINE) if kind is BUCKET else UNKNOWN
    return kind.holding(instance.attributes, written, stack.provider)


def claims_of(stack: Stack, state: State, cloud: Cloud) -> Iterator[Claim]:
    """`state` is the stack's own, or the one that its plan starts from."""
    for instance in audited(state):
        if holding := holding_of(stack, instance):
            kind = TYPES[instance.type]
            objects = kind.objects(instance.attributes, cloud)
            for key in objects:
                yield Claim(stack, instance, kind, holding, key, objects)
