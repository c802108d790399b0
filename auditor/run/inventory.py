"""One inventory, from sources to the list of objects and their owners."""

from collections.abc import Callable

from msgspec.structs import replace

from auditor.inventory.coverage import coverage_of
from auditor.inventory.fetch import Need, fetch_inventory
from auditor.inventory.listing import entries, fetch_everything
from auditor.model.owners import OwnersFile
from auditor.model.settings import Selection, Settings
from auditor.run.opening import Inputs, open_run
from auditor.run.summaries import in_mid_apply, state_summary


def list_inventory(settings: Settings, on_call: Callable[[], None] | None = None) -> OwnersFile:
    # A selection would leave out owners, and those who read the file could not tell.
    settings = replace(settings, select=Selection(), owners=None)
    with open_run(settings, Inputs(), on_call) as run:
        cloud, live, loaded = run.cloud, run.cloud.live, run.loaded
        fetch_everything(cloud)
        inventory = fetch_inventory(loaded.stacks, cloud, settings.select, {Need.OWNED})
        coverage = coverage_of(inventory, settings)
        mid_apply = in_mid_apply(loaded, run.aws)
        return OwnersFile(
            taken=live.now,
            errors=(*loaded.problems, *live.problems, *coverage.problems),
            notes=tuple(loaded.notes),
            accounts=live.accounts,
            states=tuple(state_summary(stack, stack.name in mid_apply) for stack in loaded.stacks),
            objects=tuple(entries(inventory)),
        )
