"""Which of the orders that Terraform's graph allows can really come about.

Terraform starts each step as soon as it may, ten at a time, first come first served. A step sends its
request at once, and some then wait for AWS for tens of seconds. So a step that has to wait for a slow one
cannot overtake a step that was ready as early as the slow one.
"""

from collections.abc import Sequence
from dataclasses import replace

from auditor.model.attributes import flag
from auditor.predict.simulate.order import Step, positions, union
from auditor.services import catalog

PARALLELISM = 10


class Timing:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._slow = union(step.bit for step in steps if _is_slow(step))
        self._instant = union(step.bit for step in steps if _is_instant(step))

    def head_starts(self, group: Sequence[Step]) -> dict[Step, int]:
        """For each step of a group, those that act before it although the graph does not say so."""
        if len({step.change for step in group}) > PARALLELISM:
            return {}  # they queue for Terraform's slots, and any may be held up
        prompt = list(filter(_acts_at_once, group))
        return {step: union(other.bit for other in prompt if self._is_ahead(other, step)) for step in group}

    def _is_ahead(self, step: Step, other: Step) -> bool:
        if step is other or other.follows(step):
            return False
        awaited = step.ancestors & ~self._instant
        delays = positions(other.ancestors & self._slow & ~step.ancestors)
        return any(not awaited & ~self._steps[position].ancestors for position in delays)


def keeping_head_starts(ahead: dict[Step, int]) -> list[Step]:
    """Copies of the steps, each of which waits for those that have a head start on it."""
    return [
        replace(
            step,
            ancestors=step.ancestors | earlier,
            descendants=step.descendants | union(other.bit for other in ahead if ahead[other] & step.bit),
        )
        for step, earlier in ahead.items()
    ]


def _is_instant(step: Step) -> bool:
    """Destroying a certificate's validation asks nothing of AWS."""
    return step.destroys and step.change.type == catalog.VALIDATION.name


def _is_slow(step: Step) -> bool:
    """The provider waits for Route 53 to spread a change, and for CloudFront to deploy one."""
    change = step.change
    if change.mode != "managed":
        return False
    if change.type == catalog.DISTRIBUTION.name:
        return not step.destroys and flag(change.after, "wait_for_deployment")
    if change.type == catalog.ZONE.name:
        return change.creates and not step.destroys
    if change.type == catalog.REPLICATION.name:
        return step.destroys  # the destroys of versioning and bucket follow it, one call after another
    return change.type == catalog.RECORD.name


def _acts_at_once(step: Step) -> bool:
    if step.destroys:
        # A distribution is disabled first, and a zone is emptied.
        return step.change.type not in (catalog.DISTRIBUTION.name, catalog.ZONE.name)
    return not step.apply.dependencies.hides_dependencies(step.change)
