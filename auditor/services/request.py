"""The request that the provider sends for a step, held to the API's shape and to its own rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from auditor.model.keys import Key
from auditor.services.rules import Part, Rule
from auditor.services.simulated import Refusal
from auditor.terraform.change import Change
from auditor.terraform.provider_version import VersionRange

Members = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Request:
    operation: tuple[str, str] | None
    """botocore's names for the service and the operation. None for checks of the provider's own."""
    build: Callable[[Change, VersionRange], Members | None]
    """The members, as the API spells them; None if this create or update sends no such request.

    A member that is not sent is None, and one that is not yet known is UNKNOWN. One that is left out
    counts as not sent, but is not missed if the shape requires it.
    """
    rules: Sequence[Rule] = ()
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The argument behind each member, where it is not the member's name in snake case."""

    def refusals(self, change: Change, provider: VersionRange, key: Callable[[], Key]) -> Iterator[Refusal]:
        """Each rule that the step breaks: first the declared ones, which say more, then the shape's."""
        members = self.build(change, provider)
        if members is None:
            return
        request = Part(members)
        for rule in self.rules:
            culprit = rule.breach(request)
            if culprit is None:
                continue
            if rule.attribute in change.sensitive or (change.sensitive and not rule.attribute):
                culprit = ""
            refusal = rule.refusal(key(), provider, culprit)
            if refusal:
                yield refusal
        if self.operation:
            # It imports botocore, which a run with no change to play should not wait for.
            from auditor.services.shapes import shape_refusals

            yield from shape_refusals(self.operation, members, self.arguments, change, key)


def planned_arguments(change: Change, _provider: VersionRange) -> Members:
    """A `build` for rules about the resource's own arguments, where blocks are lists."""
    return change.after
