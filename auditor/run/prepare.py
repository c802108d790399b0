"""Wire the predictions to AWS: build each scenario, fetch what it touches, and play it."""

from collections.abc import Sequence

from auditor.inventory.dependencies import Dependencies
from auditor.inventory.fetch import selects
from auditor.inventory.inventory import Inventory
from auditor.model.settings import Selection
from auditor.predict.changes.next_apply import next_apply
from auditor.predict.changes.unknowns import resolve, want_for_resolving
from auditor.predict.changes.what_if import WhatIfs, follows_from_it, want_bystanders
from auditor.predict.churn import churn_in
from auditor.predict.harms import Forecast
from auditor.predict.owner_conflicts import contested
from auditor.predict.predictions import Predictions
from auditor.predict.scenario import Scenario, Source
from auditor.predict.simulate.several_plans import forecast_plans
from auditor.predict.simulate.simulator import simulate, want_for_playing
from auditor.services.fetch_request import FetchRequest

# A zone's listing leads to its validation records, those to certificates, and these to their other records.
_ROUNDS = 3


def foresee(inventory: Inventory) -> Predictions:
    dependencies_of_stacks = [Dependencies(stack) for stack in inventory.stacks]
    coming = [next_apply(dependencies, inventory) for dependencies in dependencies_of_stacks]
    next_applies = _play_next_applies([s for s in coming if _is_selected(s, inventory.selection)], inventory)
    return Predictions(
        next_applies=next_applies,
        what_ifs=[] if any(stack.plan for stack in inventory.stacks) else _play_what_ifs(coming, inventory),
        churn=list(churn_in(coming, inventory)),
        contested=contested(inventory, next_applies),
    )


def _is_selected(scenario: Scenario, selection: Selection) -> bool:
    """An apply is played whole or not at all, since any of its steps can stop another."""
    return any(selects(selection, change.type, change.address) for change in scenario.changes)


def _play_next_applies(scenarios: Sequence[Scenario], inventory: Inventory) -> list[Forecast]:
    cloud, wants = inventory.cloud, FetchRequest(certificate_regions=None)
    for scenario in scenarios:
        want_for_resolving(scenario.applies[0], wants)
    cloud.fetch(wants)
    for scenario in scenarios:
        resolve(scenario.applies[0], cloud)
    _fetch_for(scenarios, inventory, regions=None)
    plans = [scenario.applies[0] for scenario in scenarios if scenario.source is Source.PLAN]
    others = [scenario for scenario in scenarios if scenario.source is not Source.PLAN]
    return [*forecast_plans(plans, inventory), *(simulate(scenario, inventory) for scenario in others)]


def _play_what_ifs(coming: Sequence[Scenario], inventory: Inventory) -> list[Forecast]:
    bystanders = want_bystanders(inventory)
    inventory.cloud.fetch(bystanders)
    changing = {
        c.prior for scenario in coming for c in scenario.changes if c.prior and (c.leaves or c.creates)
    }
    dependencies_of_stacks = [scenario.applies[0].dependencies for scenario in coming]
    scenarios = [
        s
        for dependencies in dependencies_of_stacks
        for s in WhatIfs(inventory, dependencies, changing).scenarios()
    ]
    _fetch_for(scenarios, inventory, bystanders.certificate_regions)
    forecasts = [simulate(scenario, inventory) for scenario in scenarios]
    for forecast in forecasts:
        forecast.harms = list(filter(follows_from_it, forecast.harms))
    return [forecast for forecast in forecasts if forecast.harms]


def _fetch_for(scenarios: Sequence[Scenario], inventory: Inventory, regions: set[str] | None) -> None:
    fetched = FetchRequest(certificate_regions=regions)
    for _ in range(_ROUNDS):
        wants = FetchRequest(certificate_regions=regions)
        for scenario in scenarios:
            want_for_playing(scenario, inventory.cloud, wants)
        if wants == fetched:
            return
        fetched = wants
        inventory.cloud.fetch(wants)
