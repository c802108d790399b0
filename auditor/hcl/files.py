"""Finds and reads the files of a folder."""

import stat
from pathlib import Path

from auditor.files.decode import decode_text
from auditor.files.read import read_file
from auditor.hcl.json_parser import parse_json_file
from auditor.hcl.limits import MAX_FILE_BYTES
from auditor.hcl.parser import parse_file
from auditor.hcl.syntax import Body
from auditor.model.errors import InputError

_TOFU_TWINS = {".tf": ".tofu", ".tf.json": ".tofu.json"}
_SUFFIXES = (*_TOFU_TWINS, *_TOFU_TWINS.values())


def shown(path: Path) -> str:
    """The path as a user in the current directory would open it."""
    path, here = path.absolute(), Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def file_names(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.iterdir() if not path.is_dir())
    except OSError as error:
        raise InputError(shown(folder), f"cannot be listed ({error.strerror})", "Check the path.") from None


def configuration_files(folder: Path) -> list[Path]:
    """In the order in which they apply: override files last. `x.tofu` hides `x.tf`."""
    names = [name for name in file_names(folder) if name.endswith(_SUFFIXES) and not name.startswith(".")]
    hidden = {
        name.removesuffix(tofu) + plain
        for name in names
        for plain, tofu in _TOFU_TWINS.items()
        if name.endswith(tofu)
    }
    return sorted((folder / name for name in names if name not in hidden), key=is_override)


def is_override(path: Path) -> bool:
    stem = path.name.removesuffix(".json").rpartition(".")[0]
    return stem == "override" or stem.endswith("_override")


def read_text(path: Path) -> str:
    name = shown(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(name, "is not a regular file", "Check the path.")
        text = decode_text(read_file(path), name) if status.st_size <= MAX_FILE_BYTES else None
    except OSError as error:
        raise InputError(
            name, f"cannot be read ({error.strerror})", "Check the path and its permissions."
        ) from None
    if text is None or len(text) > MAX_FILE_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB", "Split it.")
    return text.replace("\r\n", "\n")


def read_body(path: Path, *, with_templates: bool = True) -> Body:
    """Strings in a JSON file of variables are not templates."""
    if path.suffix == ".json":
        return parse_json_file(read_text(path), shown(path), with_templates=with_templates)
    return parse_file(read_text(path), shown(path))
