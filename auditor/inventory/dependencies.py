"""How a stack's blocks hang together, from the best evidence there is: configuration, plan, then state."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from auditor.inventory.stack import Stack
from auditor.model.attributes import Attributes
from auditor.model.finding import Location
from auditor.terraform.change import Action, Change
from auditor.terraform.plan_configuration import Use
from auditor.terraform.state import Instance


@dataclass(frozen=True, slots=True)
class CreateFirstSource:
    """A block that a `create_before_destroy` comes from."""

    block: str
    location: Location | None
    """None where it is only a candidate, since state does not tell declared from inherited."""


def reachable(blocks: Iterable[str], direct: Callable[[str], Iterable[str]]) -> set[str]:
    """These blocks, and all that `direct` leads to from them."""
    seen: set[str] = set()
    waiting = list(blocks)
    while waiting:
        if (block := waiting.pop()) not in seen:
            seen.add(block)
            waiting += direct(block)
    return seen


class Dependencies:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._direct: dict[str, frozenset[str]] = {}
        self._all: dict[str, frozenset[str]] = {}

    def direct(self, block: str) -> frozenset[str]:
        """The blocks that a block depends on now, at least those with no other in between."""
        if block not in self._direct:
            self._direct[block] = self._find_direct(block)
        return self._direct[block]

    def add(self, block: str, other: str) -> None:
        """Note a dependency that a plan hides, and that an unknown value has given away."""
        if other not in self.direct(block):
            self._direct[block] |= {other}

    def stored(self, block: str) -> Iterable[str]:
        """The blocks that its instances depended on when they were last applied. They order its destroy."""
        return self._stored_direct.get(block, ())

    def after_refresh(self, instance: Instance, change: Change) -> Iterable[str]:
        """An instance's stored dependencies. A refresh adds those that its configuration has now."""
        if self.stack.plan or change.leaves or not self._is_written(change.block):
            return instance.dependencies
        return self.direct(change.block).union(instance.dependencies)

    def of(self, block: str) -> frozenset[str]:
        """All the blocks that a block depends on now."""
        if block not in self._all:
            self._all[block] = frozenset(reachable(self.direct(block), self.direct) - {block})
        return self._all[block]

    @property
    def destroys_dependants_first(self) -> bool:
        """Terraform 0.12 writes a resource without waiting for the destroy of what depended on it."""
        state = self.stack.plan.prior if self.stack.plan else self.stack.state
        return state.release != (0, 12)

    def hides_dependencies(self, change: Change) -> bool:
        plan = self.stack.plan
        return (
            plan is not None
            and not self._is_written(change.block)
            and plan.configuration.hides_dependencies(change.block)
        )

    def hides(self, change: Change, attribute: str) -> bool:
        """Whether `uses` may miss something of an argument."""
        plan = self.stack.plan
        if plan is None or self._is_written(change.block):
            return False
        return plan.configuration.hides(change.block, attribute)

    def uses(self, change: Change, attribute: str) -> frozenset[Use]:
        configured = self.stack.configured
        if configured and (instance := configured.instance(change.address)) and attribute in instance.values:
            return frozenset(
                (use.resource, use.attribute) for use in instance.origin((attribute,)).references
            )
        plan = self.stack.plan
        return plan.configuration.references(change.block, attribute) if plan else frozenset()

    def references(self, change: Change, attribute: str) -> frozenset[str]:
        return frozenset(block for block, _ in self.uses(change, attribute))

    def provider_arguments(self, change: Change) -> Attributes:
        return self.stack.provider_arguments(change.address, change.block)

    def creates_first(self, instance: Instance) -> bool | None:
        """Whether a replacement of the instance would; state can be stale, so configuration comes first."""
        configured = self.stack.configured
        if configured and (block := configured.block(instance.address)):
            return block.address in self._create_first
        return instance.create_before_destroy

    def block_creates_first(self, block: str) -> bool:
        return block in self._create_first

    def destroys_last(self, change: Change) -> bool | None:
        """Whether a plain destroy is create-before-destroy, which Terraform takes from state if it can."""
        stored = self.stack.state.current.get(change.previous_address or change.address)
        if change.deposed or (stored and stored.create_before_destroy):
            return True
        if self._is_written(change.block) or change.block in self._create_first:
            return change.block in self._create_first
        # A Terraform that did not record it in state does not apply it to what has left the configuration.
        return False if stored and self.stack.state.lineage else None

    def create_first_sources(self, block: str) -> list[CreateFirstSource]:
        """Create-before-destroy spreads to what a resource depends on, so it comes from a dependant."""
        roots = sorted(self._flagged & reachable([block], self._dependants))
        if configuration := self.stack.configuration:
            declared = [
                (name, configuration.blocks[name].create_before_destroy)
                for name in roots
                if name in configuration.blocks
            ]
            if sources := [CreateFirstSource(name, place) for name, place in declared if place]:
                return sources
        inheriting = reachable((other for name in roots for other in self.direct(name)), self.direct)
        return [CreateFirstSource(name, None) for name in roots if name not in inheriting]

    @cached_property
    def _create_first(self) -> set[str]:
        return reachable(self._flagged, self.direct)

    @cached_property
    def _dependants(self) -> Callable[[str], Iterable[str]]:
        """Those that depend directly on a block, among the blocks that create first."""
        found = defaultdict(list)
        for block in self._create_first:
            for other in self.direct(block):
                found[other].append(block)
        return lambda block: found.get(block, ())

    @cached_property
    def _flagged(self) -> set[str]:
        """The blocks that the evidence shows to create first."""
        stack = self.stack
        if stack.configuration:
            flagged = {
                name for name, block in stack.configuration.blocks.items() if block.create_before_destroy
            }
        else:
            flagged = {item.block for item in stack.state.current.values() if item.create_before_destroy}
        if stack.plan:
            replaced = [change for change in stack.plan.changes if change.action is Action.REPLACE]
            flagged -= {change.block for change in replaced if not change.create_first}
            flagged |= {change.block for change in replaced if change.create_first}
        return flagged

    def _is_written(self, block: str) -> bool:
        configuration = self.stack.configuration
        return configuration is not None and block in configuration.blocks

    def _find_direct(self, block: str) -> frozenset[str]:
        stack = self.stack
        outlined = stack.plan.configuration.dependencies(block) if stack.plan else frozenset()
        if stack.configuration and self._is_written(block):
            return outlined | stack.configuration.dependencies(block)
        # A plan hides locals and dynamic blocks, but its refresh has put their edges into the prior state.
        stored = self._stored_direct.get(block, set())
        return outlined | {
            other for other in stored if not stack.plan or stack.plan.configuration.written(other) is not None
        }

    @cached_property
    def _stored_direct(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for instance in (self.stack.plan.prior if self.stack.plan else self.stack.state).current.values():
            found[instance.block].update(instance.dependencies)
        return dict(found)
