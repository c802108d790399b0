"""Work out the changes to predict from, and fetch all that they touch. Nothing is fetched after this."""

from collections.abc import Callable, Sequence
from functools import partial

from auditor.inventory.dependencies import Dependencies
from auditor.inventory.fetch import selects
from auditor.inventory.inventory import Inventory
from auditor.model.settings import Selection
from auditor.predict.changes.next_apply import next_apply
from auditor.predict.changes.unknowns import resolve, want_for_resolving
from auditor.predict.changes.what_if import want_bystanders, what_ifs
from auditor.predict.predict import Prepared
from auditor.predict.scenario import Scenario
from auditor.predict.simulate.simulator import want_for_playing
from auditor.services.cloud import Cloud
from auditor.services.fetch_request import FetchRequest

# A zone's listing leads to its validation records, those to certificates, and these to their other records.
_ROUNDS = 3


def prepare(inventory: Inventory) -> Prepared:
    """Build each stack's next apply and the what-ifs, and fetch what playing them will look at."""
    cloud = inventory.cloud
    coming = [next_apply(Dependencies(stack), inventory) for stack in inventory.stacks]
    selected = [scenario for scenario in coming if _is_selected(scenario, inventory.selection)]
    _resolve_unknowns(selected, cloud)
    _fetch_for(selected, cloud, partial(FetchRequest, certificate_regions=None))
    if any(stack.plan for stack in inventory.stacks):
        return Prepared(next_applies=coming, selected=selected)

    bystanders = want_bystanders(inventory)
    cloud.fetch(bystanders)
    supposed = what_ifs(coming, inventory)
    regions = bystanders.certificate_regions
    _fetch_for(supposed, cloud, partial(FetchRequest, certificate_regions=regions, is_supposed=True))
    return Prepared(next_applies=coming, selected=selected, what_ifs=supposed)


def _is_selected(scenario: Scenario, selection: Selection) -> bool:
    """Whether the selection holds any change. An apply is played whole, since one step can stop another."""
    return any(selects(selection, change.type, change.address) for change in scenario.changes)


def _resolve_unknowns(scenarios: Sequence[Scenario], cloud: Cloud) -> None:
    wants = FetchRequest(certificate_regions=None)
    for scenario in scenarios:
        want_for_resolving(scenario.applies[0], wants)
    cloud.fetch(wants)
    for scenario in scenarios:
        resolve(scenario.applies[0], cloud)


def _fetch_for(scenarios: Sequence[Scenario], cloud: Cloud, request: Callable[[], FetchRequest]) -> None:
    """Fetch in rounds until the steps want nothing new. Each round starts from an empty `request`."""
    fetched = request()
    for _ in range(_ROUNDS):
        wants = request()
        for scenario in scenarios:
            want_for_playing(scenario, cloud, wants)
        if wants == fetched:
            return
        fetched = wants
        cloud.fetch(wants)
