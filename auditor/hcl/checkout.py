"""The checkout that a folder belongs to, read without running git."""

import os
from functools import lru_cache
from pathlib import Path

from auditor.files.read import read_input


def repository_of(folder: Path, searched: Path | None = None) -> Path:
    """The top of the checkout that holds a folder.

    Without `.git` it is the current folder, or else the one that was searched. It is never a home
    folder, or one above that, unless the user named it.
    """
    folder, home = folder.resolve(), Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    above = (folder, *folder.parents)
    checkouts = [place for place in above if os.path.lexists(place / ".git")]
    for place in (*checkouts[:1], Path.cwd()):
        if place in above and not home.is_relative_to(place):
            return place
    if searched and searched.resolve() in above:
        return searched.resolve()
    return folder


def is_committed(path: Path) -> bool:
    """Whether git tracks the file, so that a pull request could have written it."""
    itself = Path(os.path.realpath(path.parent), path.name)
    return _is_in_index(itself) or _is_in_index(Path(os.path.realpath(path)))


def _is_in_index(path: Path) -> bool:
    for top in path.parents:
        index = _index_of(top / ".git")
        if index:
            status = index.stat()
            tracked = _read_index(index, status.st_mtime_ns, status.st_size)
            # Version 4 shortens each name by its neighbour's, and a split index keeps the names elsewhere.
            if tracked[4:8] == b"\0\0\0\4" or any(index.parent.glob("sharedindex.*")):
                return True
            return os.fsencode(path.relative_to(top).as_posix()) + b"\0" in tracked
    return False


def _index_of(git: Path) -> Path | None:
    """In a worktree or a submodule, `.git` is a file that names the real folder."""
    if git.is_file():
        git = git.parent / os.fsdecode(read_input(str(git))).removeprefix("gitdir:").strip()
    index = git / "index"
    return index if index.is_file() else None


@lru_cache(maxsize=1)
def _read_index(index: Path, *_version: int) -> bytes:
    return read_input(str(index))
