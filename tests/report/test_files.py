import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from auditor.files.write import check_writable, write_atomically
from auditor.model.errors import TfauditError


@pytest.fixture
def earlier(tmp_path):
    file = tmp_path / "report.json"
    file.write_text("earlier")
    return file


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def run_python(program, **options):
    program = f"from auditor.files.write import write_atomically\n{program}"
    return subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], **options)


def test_it_writes_utf8_and_leaves_line_ends_alone(earlier):
    write_atomically(str(earlier), "é\r\n")
    assert earlier.read_bytes() == b"\xc3\xa9\r\n"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_file_keeps_its_mode_and_a_new_one_follows_the_umask(earlier, tmp_path):
    usual = earlier.stat().st_mode
    earlier.chmod(0o640)
    write_atomically(str(earlier), "new")
    write_atomically(str(tmp_path / "other"), "new")
    assert (stat.S_IMODE(earlier.stat().st_mode), (tmp_path / "other").stat().st_mode) == (0o640, usual)


def test_a_symbolic_link_stays_one(earlier, tmp_path):
    link = tmp_path / "latest"
    link.symlink_to(earlier.name)
    write_atomically(str(link), "new")
    assert (link.is_symlink(), earlier.read_text()) == (True, "new")


def test_a_write_that_stops_half_way_leaves_the_earlier_file(earlier):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    done = run_python(f"{limit}\nwrite_atomically({str(earlier)!r}, 'x' * 100_000)", capture_output=True)
    assert b"report.json: cannot be written (File too large)" in done.stderr
    assert contents(earlier.parent) == {"report.json": "earlier"}


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), TfauditError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_full_disk_or_an_interrupt_leaves_nothing_behind(earlier, monkeypatch, call, fault, raised):
    def fail(*args, **kwargs):
        raise fault

    monkeypatch.setattr(os, call, fail)
    with pytest.raises(raised):
        write_atomically(str(earlier), "new")
    assert contents(earlier.parent) == {"report.json": "earlier"}


def test_standard_output_is_appended_to_not_replaced(earlier):
    with earlier.open("a") as log:
        run_python("write_atomically('/dev/stdout', ' and new')", stdout=log, check=True)
    assert earlier.read_text() == "earlier and new"


def test_a_named_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    check_writable(str(pipe))
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        write_atomically(str(pipe), "new")
        assert (received.result(), pipe.is_fifo()) == ("new", True)


def test_a_closed_pipe_is_an_error_in_words():
    reader, writer = os.pipe()
    os.close(reader)
    with pytest.raises(TfauditError, match="Broken pipe"):
        write_atomically(f"/dev/fd/{writer}", "new")
    os.close(writer)


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("missing/report.json", "Create its folder"),
        (".", "Give the name of a file"),
        ("reports/", "Give the name of a file"),
        ("report.json/below", "Give another path"),
    ],
)
def test_a_bad_path_is_found_before_the_audit(earlier, path, advice):
    with pytest.raises(TfauditError, match=advice):
        check_writable(f"{earlier.parent}/{path}")


def test_checking_changes_nothing(earlier, tmp_path):
    check_writable(str(earlier))
    check_writable(str(tmp_path / "other"))
    assert contents(tmp_path) == {"report.json": "earlier"}
