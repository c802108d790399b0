"""A state in a local file or on standard input."""

import os
import stat
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from auditor.files.read import STDIN_NAME, read_input
from auditor.sources.model import Origin, StateVersion


class StandardInput(Origin):
    remote = False

    def __init__(self) -> None:
        super().__init__(STDIN_NAME, "-")

    def read(self) -> tuple[bytes, bool]:
        return read_input("-"), False

    def changed(self) -> bool:
        return False


class LocalState(Origin):
    remote = False

    def __init__(self, path: str) -> None:
        super().__init__(path, os.path.realpath(path))
        self._path = Path(path).absolute()
        self._version: tuple[int, ...] | None = None

    def read(self) -> tuple[bytes, bool]:
        self._version = self._current_version()
        return read_input(self.name), self._locked()

    def changed(self) -> bool:
        return self._version is not None and (self._current_version() != self._version or self._locked())

    def earlier(self, around: datetime | None) -> Iterator[StateVersion]:
        backup = Path(f"{self._path}.backup")
        if backup.is_file():
            written = datetime.fromtimestamp(backup.stat().st_mtime, UTC)
            yield StateVersion(f"{self.name}.backup", written, read_input(str(backup)))

    def _current_version(self) -> tuple[int, ...] | None:
        """None for a pipe, which cannot be looked at twice."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return (status.st_ino, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None

    def _locked(self) -> bool:
        lock = self._path.with_name(f".{self._path.name.removeprefix('.')}.lock.info")
        return os.access(lock, os.F_OK)
