"""Writes a file so that a reader finds the old content or the new, never a part."""

import contextlib
import errno
import os
import re
import secrets
import stat
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from auditor.model.errors import InputError

_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_NEXT_STEPS = {
    errno.ENOSPC: "Free some space, or give a path on another disk.",
    errno.ENOENT: "Create its folder, or give another path.",
    errno.EISDIR: "Give the name of a file.",
    errno.EACCES: "Check the permissions of the file and its folder, or give another path.",
    errno.EPIPE: "Check the program that reads from it.",
}


class OutputError(InputError):
    """A path that cannot be written."""


def write_atomically(path: str, text: str, *, private: bool = False) -> None:
    """A file keeps its mode, unless it is to be `private`: then only its owner can read it."""
    content = text.encode(errors="backslashreplace")
    with _explained(path):
        if (descriptor := _descriptor(path)) is not None:
            # Opening it by name would truncate a log that the shell is appending to.
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif _is_special(path):
            Path(path).write_bytes(content)
        else:
            _replace(_target(path), content, private)


def check_writable(path: str) -> None:
    """Raise now what `write_atomically` would raise after a long audit."""
    with _explained(path):
        if (descriptor := _descriptor(path)) is not None:
            os.fstat(descriptor)
        elif _is_special(path):
            _require_access(Path(path))  # Opening a pipe would wait for its reader, then hang up on it.
        else:
            with _draft_beside(_target(path)):
                pass


def is_stream(path: str) -> bool:
    """Whether writing adds to a stream, and so replaces nothing."""
    with _explained(path):
        return _descriptor(path) is not None or _is_special(path)


def _descriptor(path: str) -> int | None:
    match = _DESCRIPTOR.fullmatch(path)
    return int(match[1]) if match else _STREAMS.get(path)


def _is_special(path: str) -> bool:
    """A pipe or a device, which is written to and never replaced."""
    file = Path(path)
    return file.exists() and not file.is_file() and not file.is_dir()


def _target(path: str) -> Path:
    """The file to replace: the one behind any symbolic link."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or path.endswith(("/", os.sep)):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists():
        _require_access(target)
    return target


def _require_access(file: Path) -> None:
    if not os.access(file, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def _replace(target: Path, content: bytes, private: bool) -> None:
    with _draft_beside(target, 0o600 if private else 0o666) as (draft, stream):
        if target.exists() and not private:
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
        stream.close()
        draft.replace(target)


@contextlib.contextmanager
def _draft_beside(target: Path, mode: int = 0o600) -> Iterator[tuple[Path, BinaryIO]]:
    # Not tempfile, whose files ignore the umask: a metrics collector could not read them.
    draft = target.with_name(f".tfaudit-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
            yield draft, stream
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        next_step = _NEXT_STEPS.get(error.errno or 0, "Give another path.")
        raise OutputError(path, f"cannot be written ({error.strerror})", next_step) from None
