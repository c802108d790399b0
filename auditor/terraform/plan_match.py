"""Whether a plan was made from a given state. Plan JSON has no serial or lineage, so contents must tell."""

from auditor.model.attributes import text
from auditor.model.report import Problem
from auditor.terraform.plan import Plan
from auditor.terraform.state import State


def plan_mismatch(plan: Plan, state: State) -> Problem | None:
    """A refresh changes values and drops what has vanished. It never adds an instance or changes an id."""
    stored = {address: text(item.attributes, "id") for address, item in state.current.items() if item.managed}
    known_ids = set(stored.values())
    imported = {change.address for change in plan.changes if change.importing}
    prior = [item for item in plan.prior.current.values() if item.managed and item.address not in imported]
    strangers = sum(text(item.attributes, "id") not in known_ids for item in prior)
    planned = {name for change in plan.changes for name in (change.address, change.previous_address)}
    planned |= plan.drifted
    if prior and strangers * 2 > len(prior):
        cause = f"{strangers} of the {len(prior)} resources that it starts from are not in that state"
    elif stored and plan.changes and not prior and planned.isdisjoint(stored):
        cause = "it starts from an empty state"
    else:
        return None
    return Problem(
        message=f"{plan.name} was not made from {state.name}: {cause}.",
        fix="Give the plan's own state first, or give --plan with no STATE.",
        state=state.name,
    )
