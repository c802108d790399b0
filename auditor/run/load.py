"""Turn the sources, plans and configuration folders that a run is given into stacks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from auditor.aws.gateway import Aws
from auditor.inventory.stack import Stack
from auditor.model.errors import InputError
from auditor.model.lock import Lock
from auditor.model.report import Problem, Unchecked
from auditor.model.settings import StateSource
from auditor.sources import Origin, StateFile, fetch_states, read_input
from auditor.terraform.copies import drop_copies
from auditor.terraform.plan import Plan, read_plan
from auditor.terraform.plan_match import plan_mismatch
from auditor.terraform.state import State
from auditor.terraform.state_reader import read_state

if TYPE_CHECKING:
    from auditor.hcl.configuration import Configuration

log = structlog.get_logger()

_CONFIGURATION_FILES = ("*.tf", "*.tf.json", "*.tofu", "*.tofu.json")


@dataclass
class Loaded:
    stacks: list[Stack] = field(default_factory=list)
    origins: dict[Stack, Origin] = field(default_factory=dict)
    locked: set[Stack] = field(default_factory=set)
    locks: dict[Stack, Lock] = field(default_factory=dict)
    skipped: list[Unchecked] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def problem_of(error: InputError, state: str | None = None) -> Problem:
    return Problem(
        message=f"{error.source}: {error.cause}.", fix=error.next_step, state=state or error.source
    )


def load_states(sources: Sequence[StateSource], aws: Aws, plan_path: str | None = None) -> Loaded:
    """The plan belongs to the first state. A source that cannot be read stops no other."""
    loaded = Loaded()
    plan = _read_plan(plan_path) if plan_path else None
    files: dict[State, StateFile] = {}
    for file in fetch_states(sources, aws):
        if isinstance(file, Problem):
            loaded.problems.append(file)
            continue
        try:
            state = read_state(file.data, file.name)
        except InputError as error:
            loaded.problems.append(problem_of(error))
        else:
            log.info("read state", state=state.name, instances=len(state.instances))
            files[state] = replace(file, data=b"")
    first = next((state for state, file in files.items() if file.source is sources[0]), None)
    states, loaded.notes = drop_copies(list(files))
    for state in states:
        file, own_plan = files[state], plan if state is first else None
        stack = Stack(state=state, plan=own_plan, team=file.source.team)
        if own_plan and (mismatch := plan_mismatch(own_plan, state)):
            loaded.problems.append(mismatch)
        try:
            stack.configuration = _configuration(file.source, file.folder, file.workspace, own_plan)
        except InputError as error:
            loaded.problems.append(problem_of(error, state.name))
        loaded.stacks.append(stack)
        loaded.origins[stack] = file.origin
        if file.locked:
            loaded.locked.add(stack)
            loaded.locks[stack] = Lock()
    if plan and not any(stack.plan for stack in loaded.stacks):
        loaded.stacks.insert(0, Stack(state=plan.prior, plan=plan))
    return loaded


def load_plans(paths: Sequence[str], first: StateSource) -> Loaded:
    """Each plan stands on its own prior state. `first` holds the first one's configuration and variables."""
    loaded = Loaded()
    for position, path in enumerate(dict.fromkeys(paths)):
        plan = _read_plan(path)
        configuration = None if position else _configuration(first, None, None, plan)
        loaded.stacks.append(Stack(state=plan.prior, plan=plan, configuration=configuration))
    return loaded


def _read_plan(path: str) -> Plan:
    return read_plan(read_input(path), "stdin" if path == "-" else path)


def _configuration(
    source: StateSource, beside: Path | None, workspace: str | None, plan: Plan | None
) -> "Configuration | None":
    if source.tf_dir:
        folder = Path(source.tf_dir)
    elif beside and any(any(beside.glob(pattern)) for pattern in _CONFIGURATION_FILES):
        folder = beside
    else:
        return None
    from auditor.hcl.configuration import load_configuration

    return load_configuration(
        folder,
        variables=source.vars,
        var_files=[Path(name) for name in source.var_files],
        environ=os.environ,
        plan_variables=plan.variables if plan else None,
        workspace=workspace,
    )
