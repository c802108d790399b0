"""Which var files go with a state. tfaudit never guesses one: where it is not told, it asks."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from auditor.hcl.model import Unresolved
from auditor.hcl.variables import Variables, is_automatic, read_var_file
from auditor.model.errors import InputError
from auditor.model.settings import StateSource
from auditor.sources.folder import FOLDER_PLACEHOLDER, has_configuration, in_folder
from auditor.sources.model import DEFAULT_WORKSPACE
from auditor.sources.root import RootModule

WORKSPACE_PLACEHOLDER = "{workspace}"
_SEARCH_DEPTH = 3
_SAMPLE = re.compile(r"example|sample|template|backend|\btests?/", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """One state among the others that its source leads to."""

    source: StateSource
    root: RootModule
    workspace: str | None
    is_selected: bool = True
    """Terraform would use this workspace here, so plain --var and --var-file are meant for it."""
    neighbours: Set[str] = frozenset()
    """The root module's other workspaces."""
    roots: Set[Path | None] = frozenset()
    """The folders of all the run's root modules."""


def paired_variables(pairing: Pairing) -> Variables:
    """The source's var files and values that are meant for this state."""
    given = dict(_given_files(pairing))
    files, values = list(given), pairing.source.vars
    if not (pairing.is_selected or any(given.values())):
        return Variables(undecided=_undecided(pairing, [*_strays(pairing), *files], values))
    if files:
        return Variables(files=files, values=values)
    undecided = _undecided(pairing, list(_strays(pairing)), {})
    if pairing.neighbours or pairing.workspace not in (None, DEFAULT_WORKSPACE):
        return Variables(values=values, undecided=undecided)
    # A lone default workspace may well be applied with no var file, so its defaults stand, as conditions.
    return Variables(values=values, hints=undecided)


def _given_files(pairing: Pairing) -> Iterator[tuple[Path, bool]]:
    """Each that may be meant for this state, and whether its name says that it is."""
    for written in pairing.source.var_files:
        filled = in_folder(written, pairing.root.folder)
        path = Path(filled.replace(WORKSPACE_PLACEHOLDER, pairing.workspace or DEFAULT_WORKSPACE))
        is_pattern = WORKSPACE_PLACEHOLDER in written or FOLDER_PLACEHOLDER in written
        if is_pattern and (not path.exists() or (WORKSPACE_PLACEHOLDER in written and not pairing.workspace)):
            continue
        if _lies_in_another_root(path, pairing):
            continue
        names = _names_in(path)
        if is_pattern or pairing.workspace in names:
            yield (
                path,
                WORKSPACE_PLACEHOLDER in written or pairing.workspace in names or not pairing.neighbours,
            )
        elif names.isdisjoint(pairing.neighbours):
            yield path, False


def _lies_in_another_root(path: Path, pairing: Pairing) -> bool:
    """In a search, a file below one root module is not meant for the others."""
    own = pairing.root.folder.resolve()
    if pairing.source.tf_dir or Path(pairing.source.source).resolve() == own:
        return False
    nearest = next((place for place in path.resolve().parents if place == own or place in pairing.roots), own)
    return nearest != own


def _names_in(path: Path) -> set[str]:
    """The workspaces that a file could be named for: `prod.tfvars`, `prod/main.tfvars`."""
    return {path.name.partition(".")[0], path.parent.name}


def _strays(pairing: Pairing) -> Iterator[Path]:
    """The var files in the folder and below it that nothing reads, less those named for another workspace."""
    top = pairing.root.folder
    if pairing.root.unit:
        return  # Its files are all named in `extra_arguments`.
    for place, folders, names in os.walk(top):
        here = Path(place)
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name != "node_modules" and not has_configuration(here / name)
        )
        if len(here.relative_to(top).parts) >= _SEARCH_DEPTH:
            folders.clear()
        for name in sorted(names):
            path = here / name
            if not name.endswith((".tfvars", ".tfvars.json")) or (here == top and is_automatic(name)):
                continue
            if not _SAMPLE.search(path.relative_to(top).as_posix()) and _names_in(path).isdisjoint(
                pairing.neighbours
            ):
                yield path


def _undecided(
    pairing: Pairing, candidates: list[Path], withheld: Mapping[str, object]
) -> dict[str, Unresolved]:
    """The question to ask of each variable that one of the files sets."""
    names = set(withheld)
    for path in candidates:
        try:
            names.update(read_var_file(path, pairing.root.workdir))
        except InputError:
            continue  # Terraform could not use it either.
    return dict.fromkeys(names, _question(pairing, candidates))


def _question(pairing: Pairing, candidates: list[Path]) -> Unresolved:
    workspace = pairing.workspace or DEFAULT_WORKSPACE
    named = [path.as_posix() for path in candidates if workspace in _names_in(path)]
    if named:
        before, _, after = named[0].rpartition(workspace)
        pattern = shlex.quote(f"{before}{WORKSPACE_PLACEHOLDER}{after}")
        remedy = f"Say which var files go with each workspace, as in --var-file {pattern}."
    elif pairing.neighbours:
        remedy = f"Give --var-file a path that holds {WORKSPACE_PLACEHOLDER}, or pick one with --workspace."
    else:
        example = f", such as {candidates[0].as_posix()}" if candidates else ""
        remedy = f"Give its var file with --var-file{example}."
    if workspace == DEFAULT_WORKSPACE:
        return Unresolved("variable", f"no var file is given for {pairing.root.name}", remedy)
    return Unresolved("variable", f"no var file is given for the workspace {workspace}", remedy)
