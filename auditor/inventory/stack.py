"""One root module: its state, and whatever else is known of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from auditor.model.attributes import Attributes, text
from auditor.model.finding import Location
from auditor.model.keys import arn_account
from auditor.model.unknown import UNKNOWN
from auditor.model.versions import VersionRange, from_constraints
from auditor.services.provider_bounds import provider_bounds
from auditor.terraform.change import Change
from auditor.terraform.plan import Plan
from auditor.terraform.state import Instance, State

if TYPE_CHECKING:  # these load the HCL parser
    from auditor.hcl.configuration import Configuration
    from auditor.inventory.configured import ConfiguredStack


@dataclass(eq=False, kw_only=True)
class Stack:
    state: State
    plan: Plan | None = None
    configuration: "Configuration | None" = None
    team: str | None = None

    @property
    def name(self) -> str:
        return self.state.name

    @property
    def is_plan_alone(self) -> bool:
        return self.plan is not None and self.plan.prior is self.state

    @cached_property
    def provider(self) -> VersionRange:
        if self.configuration:
            declared = self.configuration.provider
        else:
            declared = from_constraints(self.plan.configuration.provider_constraints if self.plan else ())
        return declared.narrowed(provider_bounds(self.plan.planned if self.plan else self.state))

    @cached_property
    def configured(self) -> "ConfiguredStack | None":
        if self.configuration is None:
            return None
        from auditor.inventory.configured import ConfiguredStack

        return ConfiguredStack(self.configuration, self.state, self.plan, self.provider)

    @cached_property
    def by_type(self) -> Mapping[str, list[Instance]]:
        """The managed instances that are not deposed."""
        found = defaultdict(list)
        for instance in self.state.current.values():
            if instance.managed:
                found[instance.type].append(instance)
        return dict(found)

    @cached_property
    def accounts(self) -> frozenset[str]:
        """The accounts that its resources' ARNs name, from one instance of each block."""
        samples = {item.block: item for item in self.state.current.values() if item.type.startswith("aws_")}
        named = {
            arn_account(text(item.attributes, "arn"))
            for item in samples.values()
            if item.managed or item.type == "aws_caller_identity"
        }
        return frozenset(account for account in named if account.isdigit())

    @property
    def only_account(self) -> str | None:
        return min(self.accounts) if len(self.accounts) == 1 else None

    def stored_address(self, change: Change) -> str:
        """What `state` calls a change's instance. The state inside a plan has been through its moves."""
        if change.previous_address and not self.is_plan_alone:
            return change.previous_address
        return (change.prior or change).address

    def argument(self, instance: Instance, name: str) -> Any:
        """What the author wrote: None if nothing, and UNKNOWN if the evidence does not tell."""
        if self.configured and (found := self.configured.instance(instance.address)):
            return found.values.get(name)
        outlined = self.plan.configuration.written(instance.block) if self.plan else None
        return (outlined or {}).get(name, UNKNOWN)  # a plan does not show dynamic blocks

    def provider_arguments(self, address: str, block: str) -> Attributes:
        """What the provider block of an instance says, by the configuration or else by the plan."""
        instance = self.configured.instance(address) if self.configured else None
        if instance and instance.provider:
            return dict(instance.provider.values)
        return self.plan.configuration.provider(block) if self.plan else {}

    def location(self, address: str, path: tuple[str | int, ...] = ()) -> Location | None:
        if self.configured is None or (block := self.configured.block(address)) is None:
            return None
        found = self.configured.instance(address) if path else None
        return found.origin(path).location if found else block.location

    def ignores(self, address: str, path: tuple[str | int, ...]) -> bool:
        return self.configured is not None and self.configured.ignores(address, path)
