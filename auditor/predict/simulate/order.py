"""The order in which Terraform takes the steps of an apply. docs/predictions.md has the rules."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from auditor.predict.scenario import Apply
from auditor.terraform.address import module_path, shared_depth
from auditor.terraform.change import Action, Change


@dataclass(eq=False, slots=True)
class Step:
    """A create, an update or a deferred read; or a destroy."""

    apply: Apply
    change: Change
    destroys: bool
    last: bool = False
    """A destroy that is create-before-destroy."""
    bit: int = 0
    ancestors: int = 0
    """The bits of all the steps that end before this one starts."""

    def follows(self, other: "Step") -> bool:
        return bool(self.ancestors & other.bit)


def ordered_steps(applies: Sequence[Apply]) -> list[Step]:
    """Every step, in one order that Terraform could take, with each apply after those before it."""
    steps: list[Step] = []
    for apply in applies:
        earlier = (1 << len(steps)) - 1
        graph = _Graph(apply)
        reached: dict[Hashable, int] = {}
        for node in graph.sorted():
            mask = earlier
            for before in graph.after[node]:
                mask |= reached[before]
            if isinstance(node, Step):
                node.ancestors, node.bit = mask, 1 << len(steps)
                mask |= node.bit
                steps.append(node)
            reached[node] = mask
    return steps


_WRITES, _DESTROYS, _DESTROYS_LAST = "writes", "destroys", "destroys last"


class _Graph:
    """Edges join blocks, so each side goes through one hub instead of an edge for each pair of instances."""

    def __init__(self, apply: Apply) -> None:
        self.after: dict[Hashable, dict[Hashable, None]] = {}
        self._dependencies = apply.dependencies
        self._members: dict[tuple[str, str], list[Step]] = defaultdict(list)
        self._by_module: dict[tuple[str, str, int], dict[tuple[str, ...], list[Step]]] = {}
        steps = [step for change in apply.changes for step in _steps_of(apply, change)]
        self._spread_create_first(steps)
        for step in steps:
            self.after[step] = {}
            kind = _DESTROYS_LAST if step.last else _DESTROYS if step.destroys else _WRITES
            self._members[step.change.block, kind].append(step)
        self._blocks = {block for block, _ in self._members}
        writes = {step.change.address: step for step in steps if not step.destroys}
        for step in steps:
            if step.destroys:
                self._order_destroy(step, writes.get(step.change.address))
            else:
                self._order_write(step)

    def sorted(self) -> list[Hashable]:
        while True:
            try:
                return list(TopologicalSorter(self.after).static_order())
            except CycleError as error:
                # Terraform's graph has none, so this comes from an edge that is stale or too coarse.
                first, second = error.args[1][:2]
                del self.after[second][first]

    def _spread_create_first(self, steps: list[Step]) -> None:
        inherited: set[str] = set()
        for step in steps:
            if step.last:
                inherited |= self._dependencies.stored_for(step.change)
        for step in steps:
            step.last |= step.change.action is Action.DELETE and step.change.block in inherited

    def _order_write(self, step: Step) -> None:
        for block in sorted(self._dependencies.of(step.change.block) & self._blocks):
            self._link(step, block, _WRITES, step_first=False)
        for block in sorted(self._dependencies.stored_for(step.change) & self._blocks):
            self._link(step, block, _DESTROYS, step_first=False)
            self._link(step, block, _DESTROYS_LAST, step_first=True)

    def _order_destroy(self, step: Step, successor: Step | None) -> None:
        if successor:
            earlier, later = (successor, step) if step.last else (step, successor)
            self.after[later][earlier] = None
        for block in sorted(self._dependencies.stored_for(step.change) & self._blocks):
            self._link(step, block, _DESTROYS, step_first=True)
            self._link(step, block, _DESTROYS_LAST, step_first=True)
            if step.last or self._dependencies.destroys_dependants_first:
                self._link(step, block, _WRITES, step_first=not step.last)

    def _link(self, step: Step, block: str, kind: str, *, step_first: bool) -> None:
        depth = shared_depth(step.change.block, block)
        modules = module_path(step.change.address)[:depth]
        if block == step.change.block or not (members := self._members_in(block, kind, depth).get(modules)):
            return
        hub = (block, kind, modules, step_first)
        if hub not in self.after:
            self.after[hub] = {} if step_first else dict.fromkeys(members)
            for member in members if step_first else ():
                self.after[member][hub] = None
        earlier, later = (step, hub) if step_first else (hub, step)
        self.after[later][earlier] = None

    def _members_in(self, block: str, kind: str, depth: int) -> dict[tuple[str, ...], list[Step]]:
        """Two copies of one module never order each other."""
        if (block, kind, depth) not in self._by_module:
            found = self._by_module[block, kind, depth] = defaultdict(list)
            for member in self._members.get((block, kind), ()):
                found[module_path(member.change.address)[:depth]].append(member)
        return self._by_module[block, kind, depth]


def _steps_of(apply: Apply, change: Change) -> Iterator[Step]:
    if change.writes or change.action is Action.READ:
        yield Step(apply, change, destroys=False)
    if change.destroys and change.mode == "managed":
        yield Step(apply, change, destroys=True, last=bool(change.create_first))
