"""Gives each state its configuration: the folder, the workspace and the variables that go with it."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from auditor.hcl.configuration import Configuration
from auditor.hcl.files import shown
from auditor.hcl.problems import Omission
from auditor.hcl.variables import Variables
from auditor.model.errors import InputError
from auditor.model.settings import StateSource
from auditor.run.other_states import OtherStates
from auditor.run.var_files import Pairing, paired_variables
from auditor.sources import StateFetcher, StateFile
from auditor.sources.model import DEFAULT_WORKSPACE
from auditor.sources.root import RootModule
from auditor.sources.workspaces import store_of
from auditor.terraform.plan import Plan
from auditor.terraform.state import State


class Configurer:
    """Loads the configurations of states that are read together."""

    def __init__(self, fetcher: StateFetcher, files: Mapping[State, StateFile]) -> None:
        self._fetcher = fetcher
        self._others = OtherStates(fetcher, files)
        self._uses = Counter(_folder_of(file) for file in files.values())
        self._workspaces: dict[Path | None, set[str]] = defaultdict(set)
        for file in files.values():
            self._workspaces[_folder_of(file)].add(file.found.workspace or DEFAULT_WORKSPACE)

    def configuration(self, state: State, file: StateFile, plan: Plan | None) -> Configuration | None:
        """None for a state that has no folder. Raises InputError."""
        source, found = file.source, file.found
        root = _named_root(source, self._fetcher) if source.tf_dir else found.root
        if root is None or not (source.tf_dir or root.has_configuration):
            return None
        if found.rival and not source.tf_dir:
            cause = f"it names the same state as {found.rival.name}, so neither's configuration is used"
            raise Omission(root.name, cause, "Give each a state of its own, or set tf_dir for the state.")
        workspace = self._workspace(file, root)
        pairing = Pairing(
            source=source,
            root=root,
            workspace=workspace,
            is_selected=found.is_selected,
            neighbours=self._workspaces[_folder_of(file)] - {workspace or DEFAULT_WORKSPACE},
            roots=self._uses.keys(),
        )
        # A plan has already read the other states.
        others = None if plan else self._others
        configuration = _load(root, workspace, paired_variables(pairing), plan, others, len(state.instances))
        if others:
            configuration.remote_outputs = others.for_data_sources(configuration, state, source)
        return configuration

    def _workspace(self, file: StateFile, root: RootModule) -> str | None:
        """From --workspace, else from where the state lies, else the selected one. None if nothing tells."""
        found = file.found
        is_alone = self._uses[_folder_of(file)] == 1
        if file.source.workspace and (file.source.tf_dir or found.workspace is None or _is_named(file)):
            return file.source.workspace
        if found.root and found.workspace:
            return found.workspace
        selected = root.selected_workspace if is_alone else None
        try:
            store = store_of(root, file.source, self._fetcher.stores)
        except InputError:
            return found.workspace or selected
        located = store.workspace_of(file.origin)
        # `terraform state pull > terraform.tfstate` puts any workspace's state in the default one's place.
        if located == DEFAULT_WORKSPACE and not store.remote and selected and _is_named(file):
            return located if selected in store.workspaces() else selected
        if found.root and is_alone and root.backend and root.backend.is_initialised:
            selected = selected or DEFAULT_WORKSPACE
        return located or found.workspace or selected


def plan_configuration(source: StateSource, plan: Plan | None) -> Configuration:
    """The configuration of a plan that stands alone."""
    root = _named_root(source, None)
    workspace = source.workspace or root.selected_workspace
    variables = paired_variables(Pairing(source=source, root=root, workspace=workspace))
    return _load(root, workspace, variables, plan, None)


def bare_configuration(root: RootModule) -> Configuration:
    """What a root module declares, with no variables given."""
    return _load(root, None, Variables(), None, None)


def _load(
    root: RootModule,
    workspace: str | None,
    given: Variables,
    plan: Plan | None,
    others: OtherStates | None,
    stored: int = 0,
) -> Configuration:
    unit, folder, workdir = root.unit, root.folder, root.workdir
    variables = replace(given, environ=os.environ, planned=plan.variables if plan else {})
    if unit:
        unit.require_module()
        if others:
            unit = unit.with_outputs(others.of_unit)
        workdir, own = unit.workdir, unit.variables()
        folder = Path(shown(workdir.folder))
        variables = replace(
            variables,
            inputs=own.inputs,
            other_inputs=own.other_inputs,
            environ={**os.environ, **own.environ},
            files=(*own.files, *given.files),
            values={**own.values, **given.values},
        )
    elif root.backend_is_uninitialised:
        workdir = replace(workdir, is_fresh=True)
    return Configuration(folder, workdir, variables, workspace, stored + (len(plan.changes) if plan else 0))


def _named_root(source: StateSource, fetcher: StateFetcher | None) -> RootModule:
    folder = Path(source.tf_dir or "")
    if not folder.is_dir():
        raise InputError(shown(folder), "is not a folder", "Name the folder that Terraform runs in.")
    return RootModule(folder, fetcher.account if fetcher else lambda: None)


def _folder_of(file: StateFile) -> Path | None:
    if file.source.tf_dir:
        return Path(file.source.tf_dir).resolve()
    return file.found.root.folder.resolve() if file.found.root else None


def _is_named(file: StateFile) -> bool:
    """Whether the source is this very state, and not a folder or a pattern that led to it."""
    return file.source.source == file.name
