"""Play a scenario against what is live. A harm is certain only if it comes in every order."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from auditor.inventory.inventory import Inventory
from auditor.predict.harms import Forecast, Gap, Harm, Loss
from auditor.predict.scenario import Scenario
from auditor.predict.simulate.confidence import assumptions, mark_race
from auditor.predict.simulate.failures import failures_in
from auditor.predict.simulate.losses import harms_of
from auditor.predict.simulate.outcomes import fates_of, outcomes_of
from auditor.predict.simulate.play import Play
from auditor.predict.simulate.simulation import Group, Simulation, union
from auditor.services.cloud import Cloud
from auditor.services.effects import effects_of
from auditor.services.fetch_request import FetchRequest
from auditor.terraform.change import Change


def want_for_playing(scenario: Scenario, cloud: Cloud, wants: FetchRequest) -> None:
    for change in scenario.changes:
        if effects := effects_of(change):
            effects.want(change, cloud, wants)


def simulate(scenario: Scenario, inventory: Inventory) -> Forecast:
    forecast = Forecast(scenario)
    if not any(map(effects_of, scenario.changes)):
        return forecast
    simulation = Simulation(scenario, inventory)
    harms = {
        group: [*failures_in(group, simulation), *_aftermath(group, simulation)]
        for group in simulation.groups
    }
    # A step that could not see AWS might have failed, so nothing is concluded of it or of what follows it.
    blind = union(group.bits for group in simulation.groups if group.blind)
    forecast.fates = fates_of(simulation, blind)
    for group in simulation.groups:
        if (group.bits | group.ancestors) & blind:
            forecast.undecided.update(step.change for step in group.steps)
            continue
        forecast.outcomes |= outcomes_of(group, simulation)
        for harm in harms[group]:
            harm.conditions = tuple(dict.fromkeys((*assumptions(harm, group, simulation), *harm.conditions)))
            forecast.harms.append(harm)
    return forecast


def _aftermath(group: Group, simulation: Simulation) -> Iterator[Harm]:
    sightings: dict[object, list[tuple[Harm, Play]]] = defaultdict(list)
    for played in group.plays:
        for harm in harms_of(played, simulation.owners_after, partial(simulation.ran, group, played)):
            sightings[harm.identity].append((harm, played))
    fails = any(played.refused for played in group.plays)
    for (harm, played), *others in sightings.values():
        if isinstance(harm, Gap):
            if not fails and (Loss, harm.key) not in sightings:
                yield harm
            continue
        if isinstance(harm, Loss):
            harm.stopped_by = _stopper(harm, group, played, simulation)
        if 1 + len(others) < len(group.plays):
            mark_race(harm, group, simulation)
        yield harm


def _stopper(loss: Loss, group: Group, played: Play, simulation: Simulation) -> Change | None:
    """The failure that keeps a destroyed record from being created again."""
    undone = (
        step
        for step in simulation.owners_after.steps_of[loss.change]
        if not simulation.ran(group, played, step)
    )
    failing = simulation.sure_to_fail | union(step.bit for step in played.refused)
    blocking = failing & union(step.bit | step.ancestors for step in undone)
    return next(step.change for step in simulation.steps if step.bit & blocking) if blocking else None
