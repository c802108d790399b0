"""From a root module to the state of each of its workspaces."""

from collections.abc import Iterator
from pathlib import Path

from auditor.hcl.files import shown
from auditor.model.errors import InputError
from auditor.model.settings import StateSource
from auditor.sources.backend import Backend, with_options
from auditor.sources.folder import has_local_state
from auditor.sources.model import DEFAULT_WORKSPACE, Found, NoState, Skipped, Store
from auditor.sources.root import RootModule
from auditor.sources.search import FoundRoot
from auditor.sources.stores import Stores


def store_of(root: RootModule, source: StateSource, stores: Stores, *, is_named: bool = False) -> Store:
    """Where a root module keeps its states. For one of many, --backend-config only fills gaps."""
    backend = root.backend or Backend(type="local", owner=root.name)
    if root.backend:
        backend = with_options(backend, source.backend_config, root.folder, override=is_named)
    return stores.open(backend, _ran_in(root), source.access)


def workspace_states(found: FoundRoot, store: Store, only: str | None) -> Iterator[Found | Skipped]:
    """The state of every workspace that has one, the selected one's first, or `only` that workspace's."""
    root = found.root
    selected = store.only_workspace or only or root.selected_workspace or DEFAULT_WORKSPACE
    names = [selected]
    if not store.only_workspace and not (only and found.is_named):
        try:
            names = _audited(store.workspaces(), selected, found, is_only=only is not None)
        except InputError as error:
            if not store.has_default and selected == DEFAULT_WORKSPACE:
                raise
            reason = f"its workspaces could not be listed, so only {selected} is audited ({error.cause})"
            yield Skipped(root.name, "(other workspaces)", reason, error.next_step, root)
    if names == [DEFAULT_WORKSPACE] and not (store.has_default or store.only_workspace):
        raise NoState(
            root.name, "has no workspace with a state", "Apply it once, or name one with --workspace."
        )
    is_expected = found.is_named or bool(root.backend and root.backend.is_initialised)
    for name in sorted(names, key=lambda name: name != selected):
        is_other = name != selected and len(names) > 1
        yield Found(
            store.state(name),
            root,
            name,
            is_selected=not is_other and not found.is_extra,
            is_extra=found.is_extra or (is_other and found.is_named),
            is_optional=found.is_extra or (is_other and selected in names),
            may_be_absent=is_other or not is_expected,
        )


def _audited(listed: list[str], selected: str, found: FoundRoot, *, is_only: bool) -> list[str]:
    """Which workspaces to read. One that has no state is among them only so that reading it says so."""
    if is_only and listed != [DEFAULT_WORKSPACE]:
        return [selected]
    # A workspace that was chosen for this very folder must exist. `default` may just be unused.
    is_missing = found.is_named and selected != DEFAULT_WORKSPACE and selected not in listed
    return [selected] if is_missing or not listed else listed


def _ran_in(root: RootModule) -> Path:
    """What a local backend's paths are relative to. Terragrunt copies a unit's state to its cache."""
    if root.unit is None or has_local_state(root.folder):
        return root.folder
    return Path(shown(root.workdir.installed_from))
