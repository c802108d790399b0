"""The changes and blocks of which prediction can say nothing, each with why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from auditor.inventory.fetch import selects
from auditor.inventory.inventory import Inventory
from auditor.inventory.stack import Stack
from auditor.predict.harms import Forecast
from auditor.predict.scenario import Apply, Scenario
from auditor.services import catalog
from auditor.services.effects import effects_of
from auditor.services.route53.resources import key_of_record
from auditor.terraform.change import Change

_OUR_SERVICES = ("aws_route53_", "aws_acm_", "aws_cloudfront_")
# Route 53 Resolver is a service of its own, whose types share the prefix.
_OTHER_SERVICES = ("aws_route53_resolver_",)


@dataclass(frozen=True, slots=True)
class Undecided:
    stack: Stack
    address: str
    """Of an instance, or of a whole block if its instances are not known."""
    type: str
    reason: str
    """A clause that follows "because"."""
    remedy: str
    """A sentence that says what would settle it."""


def undecided_in(
    next_applies: Sequence[Scenario], forecasts: Sequence[Forecast], inventory: Inventory
) -> Iterator[Undecided]:
    """Each selected change and block that was not judged, once."""
    blind = {change for forecast in forecasts for change in forecast.undecided}
    for scenario in next_applies:
        for apply in scenario.applies:
            for found in (*_blocks(apply), *_changes(apply, blind, inventory)):
                if selects(inventory.selection, found.type, found.address):
                    yield found


def _blocks(apply: Apply) -> Iterator[Undecided]:
    for block in apply.unexpanded:
        reason = "its count or for_each, or its module's, could not be worked out"
        remedy = "Give the variables with --var-file or --var, or give a plan with --plan."
        yield Undecided(apply.stack, block.address, block.type, reason, remedy)


def _changes(apply: Apply, blind: set[Change], inventory: Inventory) -> Iterator[Undecided]:
    for change in apply.changes:
        if change.mode != "managed" or not (change.writes or change.destroys):
            continue
        if doubt := _doubt(change, change in blind, apply.stack, inventory):
            yield Undecided(apply.stack, change.address, change.type, *doubt)


def _doubt(change: Change, blind: bool, stack: Stack, inventory: Inventory) -> tuple[str, str] | None:
    """Why a change was not judged, and what would settle it."""
    if effects_of(change) is None:
        if change.type.startswith(_OUR_SERVICES) and not change.type.startswith(_OTHER_SERVICES):
            return f"tfaudit does not know what AWS does with {change.type}", "Read this change yourself."
        return None
    if blind:
        return (
            "something that it touches or waits for could not be read",
            "Run `tfaudit doctor` to see which read is denied, or save the snapshot again.",
        )
    is_record = change.type == catalog.RECORD.name and change.writes
    if is_record and key_of_record(change.after, inventory.cloud) is None:
        if stack.plan:
            remedy = "Apply what it takes them from first, with -target, and plan again."
            return "its name or zone is known only after the apply", remedy
        return "its name or zone could not be worked out", "Give a plan with --plan."
    return None
