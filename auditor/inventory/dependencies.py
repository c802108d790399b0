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


class _Closure:
    def __init__(self, direct: Callable[[str], Iterable[str]]) -> None:
        self._direct = direct
        self._found: dict[str, frozenset[str]] = {}

    def __call__(self, block: str) -> frozenset[str]:
        if block not in self._found:
            seen: set[str] = set()
            waiting = list(self._direct(block))
            while waiting:
                if (other := waiting.pop()) not in seen:
                    seen.add(other)
                    if other in self._found:
                        seen |= self._found[other]
                    else:
                        waiting += self._direct(other)
            self._found[block] = frozenset(seen - {block})
        return self._found[block]


class Dependencies:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.of = _Closure(self._direct)
        """All the blocks that a block depends on now."""
        self._stored = _Closure(lambda block: self._stored_direct.get(block, ()))

    @property
    def destroys_dependants_first(self) -> bool:
        """Terraform 0.12 writes a resource without waiting for the destroy of what depended on it."""
        state = self.stack.plan.prior if self.stack.plan else self.stack.state
        return state.release != (0, 12)

    def stored_for(self, change: Change) -> frozenset[str]:
        """What orders a destroy. An instance that is new has none stored, and takes the configuration's."""
        if change.prior is None:
            return self.of(change.block)
        return frozenset(change.prior.dependencies).union(*map(self._stored, change.prior.dependencies))

    def hides_dependencies(self, change: Change) -> bool:
        plan = self.stack.plan
        return (
            plan is not None
            and not self._is_written(change.block)
            and plan.configuration.hides_dependencies(change.block)
        )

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
        configured = self.stack.configured
        if configured and (instance := configured.instance(change.address)) and instance.provider:
            return dict(instance.provider.values)
        return self.stack.plan.configuration.provider(change.block) if self.stack.plan else {}

    def creates_first(self, instance: Instance) -> bool | None:
        """Whether a replacement of the instance would; state can be stale, so configuration comes first."""
        configured = self.stack.configured
        if configured and (block := configured.block(instance.address)):
            return block.address in self._create_first
        return instance.create_before_destroy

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
        roots = sorted(self._create_first.get(block, ()))
        if configuration := self.stack.configuration:
            declared = [
                (name, configuration.blocks[name].create_before_destroy)
                for name in roots
                if name in configuration.blocks
            ]
            if sources := [CreateFirstSource(name, place) for name, place in declared if place]:
                return sources
        return [CreateFirstSource(name, None) for name in roots if self._create_first[name] == {name}]

    @cached_property
    def _create_first(self) -> dict[str, set[str]]:
        """Each block that creates first, with the blocks that it may have that from."""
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
        found = defaultdict(set)
        for name in flagged:
            for block in (name, *self.of(name)):
                found[block].add(name)
        return dict(found)

    def _is_written(self, block: str) -> bool:
        configuration = self.stack.configuration
        return configuration is not None and block in configuration.blocks

    def _direct(self, block: str) -> Iterable[str]:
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
