"""Finds the states that a local path or pattern means."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from auditor.aws.gateway import Aws
from auditor.files.read import unreadable
from auditor.model.errors import InputError
from auditor.model.settings import Access
from auditor.sources.backends import folder_state
from auditor.sources.folder import (
    STATE_FILE,
    TERRAGRUNT_CACHE,
    WORKSPACES_FOLDER,
    has_configuration,
    initialised_backend,
    is_terraform_folder,
)
from auditor.sources.local import LocalState
from auditor.sources.model import DEFAULT_WORKSPACE, Found

Results = Iterator[Found | InputError]


def find_local(given: str, access: Access | None, aws: Aws) -> Results:
    path = Path(given)
    if not os.access(path, os.F_OK) and re.search(r"[*?[]", given):
        yield from _expand(given, access, aws)
    elif not given or not path.is_dir():
        yield _file(given)
    elif is_terraform_folder(path):
        yield folder_state(path, initialised_backend(path), access, aws)
    else:
        yield from _search_tree(path, access, aws)


def _expand(pattern: str, access: Access | None, aws: Aws) -> Results:
    pattern = re.sub(r"\*\*(?=[^*/\\])", "**/*", pattern)  # To glob, **.tfstate is only *.tfstate.
    last = Path(pattern).name
    if last == "**":
        pattern = str(Path(pattern).parent)
    # Unlike Path.glob, this takes an absolute pattern, and leaves out hidden folders as a shell does.
    for match in sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207
        path = Path(match)
        if not path.is_dir():
            if last.strip("*") or _is_state_name(path.name):
                yield _file(match)
        elif last != "**" and is_terraform_folder(path):
            yield from _selected_state(path, access, aws)
        else:
            yield from _search_tree(path, access, aws)


def _selected_state(folder: Path, access: Access | None, aws: Aws) -> Results:
    """A folder with neither backend nor state is a module, which a pattern may match without harm."""
    try:
        backend = initialised_backend(folder)
        if backend or (folder / STATE_FILE).exists() or (folder / WORKSPACES_FOLDER).exists():
            yield folder_state(folder, backend, access, aws)
    except InputError as error:
        yield error


def _search_tree(root: Path, access: Access | None, aws: Aws) -> Results:
    closed: list[OSError] = []
    for place, folders, files in os.walk(root, onerror=closed.append):
        folder = Path(place)
        folders[:] = sorted(filter(_is_searched, folders))
        try:
            if backend := initialised_backend(folder):
                if backend.type != "local":
                    # What is left here dates from before the move to the backend.
                    files[:] = [name for name in files if name != STATE_FILE]
                    folders[:] = [name for name in folders if name != WORKSPACES_FOLDER]
                yield folder_state(folder, backend, access, aws)
        except InputError as error:
            yield error
        except OSError as error:
            closed.append(error)
        else:
            yield from (_file(str(folder / name)) for name in sorted(files) if _is_state_name(name))
    yield from (unreadable(str(error.filename), error) for error in closed)


def _is_searched(name: str) -> bool:
    # Terragrunt runs Terraform in its cache, so the backend's record or the only state is there.
    return name == TERRAGRUNT_CACHE or not (name.startswith(".") or name == "node_modules")


def _is_state_name(name: str) -> bool:
    return (
        name.endswith((".tfstate", ".tfstate.gz")) and not name.startswith(".") and name != "errored.tfstate"
    )


def _file(given: str) -> Found:
    path = Path(given)
    # A file of another name may have been pulled from anywhere, so the .tf files beside it prove nothing.
    if path.name != STATE_FILE:
        return Found(LocalState(given))
    folder, workspace = path.parent, DEFAULT_WORKSPACE
    if (whole := folder.resolve()).parent.name == WORKSPACES_FOLDER:
        folder, workspace = Path(os.path.normpath(folder / ".." / "..")), whole.name
    if has_configuration(folder):
        return Found(LocalState(given), folder, workspace)
    return Found(LocalState(given), None, None if workspace == DEFAULT_WORKSPACE else workspace)
