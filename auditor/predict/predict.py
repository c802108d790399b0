"""From prepared changes to predictions. It reads only what has been fetched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from auditor.inventory.inventory import Inventory
from auditor.predict.changes.what_if import follows_from_it
from auditor.predict.churn import churn_in
from auditor.predict.harms import Forecast
from auditor.predict.owner_conflicts import contested, unlisted
from auditor.predict.predictions import Predictions
from auditor.predict.scenario import Scenario, Source
from auditor.predict.simulate.several_plans import forecast_plans
from auditor.predict.simulate.simulator import simulate
from auditor.predict.undecided import undecided_in


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """The scenarios of a run, with all that they touch fetched."""

    next_applies: Sequence[Scenario] = ()
    """One for each stack."""
    selected: Sequence[Scenario] = ()
    """Those of `next_applies` that the run's selection reaches, with their unknown values resolved."""
    what_ifs: Sequence[Scenario] = ()


def predict(prepared: Prepared, inventory: Inventory) -> Predictions:
    """Play each scenario against what is live, and find what will churn."""
    plans = [scenario.applies[0] for scenario in prepared.selected if scenario.source is Source.PLAN]
    others = [scenario for scenario in prepared.selected if scenario.source is not Source.PLAN]
    next_applies = [*forecast_plans(plans, inventory), *(simulate(other, inventory) for other in others)]
    return Predictions(
        next_applies=next_applies,
        what_ifs=list(_harmful_what_ifs(prepared.what_ifs, inventory)),
        churn=list(churn_in(prepared.next_applies, inventory)),
        contested=contested(inventory, next_applies),
        unlisted=list(unlisted(inventory, next_applies)),
        undecided=list(undecided_in(next_applies, inventory)),
    )


def _harmful_what_ifs(scenarios: Sequence[Scenario], inventory: Inventory) -> Iterator[Forecast]:
    for scenario in scenarios:
        forecast = simulate(scenario, inventory)
        forecast.harms = [harm for harm in forecast.harms if follows_from_it(harm)]
        if forecast.harms:
            yield forecast
