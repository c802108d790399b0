"""The terminal: reports on stdout, progress on stderr."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from auditor.model.errors import TfauditError

_QUIET_SECONDS = 1.0


def width() -> int | None:
    """None when the output goes to a file or a pipe, unless COLUMNS says otherwise."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() or "COLUMNS" in os.environ else None


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def emit(text: str) -> None:
    """A reader that has gone, as `head` does, is no error and does not change the exit code."""
    encoding = (sys.stdout.encoding or "utf-8") if sys.stdout.isatty() else "utf-8"
    try:
        left = memoryview(text.encode(encoding, errors="backslashreplace"))
        while left:  # with PYTHONUNBUFFERED, a disk that fills up takes a part and raises nothing
            left = left[sys.stdout.buffer.write(left) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        _abandon(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise TfauditError(
                f"The report could not be written to stdout: {error.strerror}. Free some space and run again."
            ) from None


def warn(message: str) -> None:
    from auditor.report.terminal import neutralise_lines

    with suppress(OSError):
        print(f"tfaudit: {neutralise_lines(message)}", file=sys.stderr, flush=True)


def tell(lines: Iterable[str]) -> None:
    """Write lines that are already safe for a terminal to stderr."""
    with suppress(OSError):
        sys.stderr.write("".join(f"{line}\n" for line in lines))
        sys.stderr.flush()


def open_streams() -> None:
    """Python has no stream for a descriptor that was closed at the start, as by `2>&-`."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115 - it stays open


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _abandon(stream)


def _abandon(stream: TextIO) -> None:
    """Python would write what is left again at exit, and replace our exit code with 120."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress(label: str, unit: str = "calls") -> Iterator[Callable[[], None] | None]:
    """Yields what counts one more, or None off a terminal. A short run shows nothing."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    layout = f"{{desc}}: {{n}} {unit}, {{elapsed}}"
    with tqdm(desc=label, bar_format=layout, delay=_QUIET_SECONDS, leave=False) as bar:

        def count() -> None:
            bar.update()

        yield count
