"""Var files and backend files: paths with placeholders, and the ones that lie about a root module."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from auditor.hcl.checkout import repository_of
from auditor.hcl.files import configuration_files
from auditor.model.settings import StateSource
from auditor.sources.folder import has_configuration

FOLDER = "{folder}"
WORKSPACE = "{workspace}"
ENVIRONMENT = "{env}"
_DEPTH = 3


def is_pattern(written: str) -> bool:
    return any(placeholder in written for placeholder in (FOLDER, WORKSPACE, ENVIRONMENT))


def filled(written: str, folder: Path, environment: str | None = None, workspace: str | None = None) -> Path:
    """A path with the placeholders that have a value filled in."""
    _, has_folder, rest = written.partition(FOLDER)
    if has_folder:
        written = os.path.normpath(f"{folder}{rest}")  # The settings file put its own folder before it.
    return Path(
        written.replace(ENVIRONMENT, environment or ENVIRONMENT).replace(WORKSPACE, workspace or WORKSPACE)
    )


def environments(patterns: Iterable[str], folder: Path) -> list[str]:
    """The names for which one of the paths with `{env}` leads to a file."""
    names = set()
    for written in patterns:
        first, *others = str(filled(written, folder)).split(ENVIRONMENT)
        if not others:
            continue
        fits = re.compile(re.escape(first) + r"([^/\\]+)" + r"(?:\1)".join(map(re.escape, others)))
        for path in glob.glob("*".join(map(glob.escape, (first, *others)))):  # noqa: PTH207
            if found := fits.fullmatch(path):
                names.add(found[1])
    return sorted(names)


def is_for_another_root(path: Path, folder: Path, source: StateSource) -> bool:
    """In a search, a file below one root module is not meant for the others."""
    own = folder.resolve()
    if source.tf_dir or Path(source.source).resolve() == own:
        return False
    above = (own, *own.parents)
    return any(map(has_configuration, takewhile(lambda place: place not in above, path.resolve().parents)))


def names_in(path: Path) -> set[str]:
    """What a file could be named for: `prod.tfvars`, `prod/main.tfvars`, `backend-prod.hcl`."""
    stem = path.name.removesuffix(".json").rpartition(".")[0]
    ends = {stem[found.end() :] for found in re.finditer(r"^(backend|terraform|vars|env)[._-]", stem)}
    return {path.name.partition(".")[0], path.parent.name, *ends}


def files_below(top: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """In a folder and a few levels below it, but for those of other modules."""
    for place, folders, names in os.walk(top):
        here = Path(place)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        if here != top and configuration_files(names):
            folders.clear()
            continue
        if len(here.relative_to(top).parts) >= _DEPTH:
            folders.clear()
        yield from (here / name for name in sorted(names) if name.endswith(suffixes))


def nearest_files(folder: Path, suffixes: tuple[str, ...], pattern: re.Pattern[str]) -> list[Path]:
    """The files whose path has the pattern: a root module's own, or else those that it shares with others."""
    whole = folder.resolve()
    levels = len(whole.relative_to(repository_of(folder)).parts)
    for level in range(levels + 1):
        top = Path(os.path.normpath(folder.joinpath(*[".."] * level)))
        found = [
            path for path in files_below(top, suffixes) if pattern.search(path.relative_to(top).as_posix())
        ]
        if found:
            return found
    return []


def as_pattern(path: Path, name: str, placeholder: str) -> str:
    """A path with a placeholder for the name that it was last given."""
    before, _, after = path.as_posix().rpartition(name)
    return f"{before}{placeholder}{after}"
