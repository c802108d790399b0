"""One inventory, from sources to the list of objects and their owners."""

from collections.abc import Callable

from msgspec.structs import replace

from auditor.aws.facts import Facts
from auditor.aws.gateway import Aws
from auditor.inventory.coverage import coverage_of
from auditor.inventory.fetch import Need, fetch_inventory
from auditor.inventory.listing import entries, fetch_everything
from auditor.model.owners import OwnersFile
from auditor.model.settings import Selection, Settings
from auditor.run.load import load_states
from auditor.run.summaries import in_mid_apply, state_summary
from auditor.services.cloud import Cloud


def take_stock(settings: Settings, on_call: Callable[[], None] | None = None) -> OwnersFile:
    # A selection would leave out owners, and those who read the file could not tell.
    settings = replace(settings, select=Selection())
    with Aws(settings, on_call) as aws:
        live = Facts(aws)
        loaded = load_states(settings.states, aws)
        cloud = Cloud(live, settings.regions)
        fetch_everything(cloud)
        inventory = fetch_inventory(loaded.stacks, cloud, settings.select, {Need.OWNED})
        coverage = coverage_of(inventory, settings)
        mid_apply = in_mid_apply(loaded, aws)
        return OwnersFile(
            taken=live.now,
            errors=(*loaded.problems, *live.problems, *coverage.problems),
            notes=tuple(loaded.notes),
            accounts=live.accounts,
            states=tuple(state_summary(stack, stack.name in mid_apply) for stack in loaded.stacks),
            objects=tuple(entries(inventory)),
        )
