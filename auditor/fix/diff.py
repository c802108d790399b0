"""Changed files as a unified diff that `git apply` takes in the current folder."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from auditor.fix.sources import on_disk

# The least that git takes. Any more could show a neighbour's secret in a log.
_CONTEXT_LINES = 1


def unified_diff(changed: Mapping[Path, bytes]) -> str:
    return "".join(line for path in sorted(changed) for line in _file_diff(path, changed[path]))


def _file_diff(path: Path, data: bytes) -> Iterator[str]:
    # With no `diff --git` line, git takes a path from the current folder and not from the repository's top.
    name = path.relative_to(Path.cwd().resolve()).as_posix()
    old_name = _header_name(f"a/{name}") if path.exists() else "/dev/null"
    old, new = _lines(on_disk(path)), _lines(data)
    for line in difflib.unified_diff(old, new, old_name, _header_name(f"b/{name}"), n=_CONTEXT_LINES):
        yield line
        if not line.endswith("\n"):
            yield "\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[str]:
    """Split at line feeds alone, as git does."""
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode())


def _header_name(name: str) -> str:
    if re.search(r'["\\\t\n]', name):
        return json.dumps(name, ensure_ascii=False)
    return f"{name}\t" if " " in name else name
