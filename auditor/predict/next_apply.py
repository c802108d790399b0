"""A stack's next apply, from the best evidence there is: its plan, else its configuration, else its state."""

from auditor.inventory.claims import Claims, claims_of
from auditor.predict.from_configuration import Planner
from auditor.predict.outline import Outline
from auditor.predict.ripple import Ripple
from auditor.predict.scenario import Apply, Scenario, Source
from auditor.services.cloud import Cloud
from auditor.services.effects import EFFECTS
from auditor.terraform.change import Action, Change


def next_apply(outline: Outline, cloud: Cloud) -> Scenario:
    stack = outline.stack
    if stack.plan:
        for change in stack.plan.changes:
            if change.action is Action.DELETE:
                change.create_first = outline.destroys_last(change)
        claims = None if stack.is_plan_alone else Claims(claims_of(stack, stack.plan.prior, cloud))
        return Scenario(Source.PLAN, [Apply(outline, list(stack.plan.changes), claims)])
    deposed = [Change.of(item, Action.DELETE) for item in stack.state.instances if item.deposed]
    if not stack.written:
        return Scenario(Source.STATE, [Apply(outline, deposed + _tainted(outline))])
    planner = Planner(outline, stack.written, cloud)
    changes = planner.changes()
    planned = {change.prior for change in changes}
    changes += (change for change in _tainted(outline) if change.prior not in planned)
    return Scenario(Source.CONFIGURATION, [Apply(outline, deposed + changes, incomplete=planner.incomplete)])


def _tainted(outline: Outline) -> list[Change]:
    ripple = Ripple(outline)
    changes: dict[str, Change] = {}
    for instance in outline.stack.state.current.values():
        if instance.tainted and instance.type in EFFECTS:
            for change in ripple.of_replacing(instance):
                if change.address not in changes or change.action is Action.REPLACE:
                    changes[change.address] = change
    return list(changes.values())
