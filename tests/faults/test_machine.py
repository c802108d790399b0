"""The machine lets a scan down: a full disk, a closed pipe, a signal, a check that crashes."""

import json
import os
import resource
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from tests.driver import CASES, TFAUDIT, environment, serve, world_of
from tests.faults.site import EDITED, install_check, scan

EARLIER = "last night's report\n"
FULL = Path("/dev/full")
needs_dev_full = pytest.mark.skipif(not FULL.exists(), reason="this system has no /dev/full")

CRASHING_CHECK = """
from auditor import Check, Outcome

def run(evidence):
    raise KeyError("planted-in-a-message")

CHECK = Check(slug="a-crasher", summary="Crashes.", explanation="", outcome=Outcome.DRIFT, run=run)
"""


@pytest.fixture
def start(tmp_path):
    """Starts a scan of the edited site, which exits with 2 unless something goes wrong."""
    with serve(world_of(EDITED)) as aws:

        def start(*args, env=None, **options):
            command = [*TFAUDIT, "scan", CASES / EDITED / "recorded/terraform.tfstate", *args]
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            env = environment(aws, **(env or {}))
            return subprocess.Popen(command, cwd=tmp_path, env=env, **streams | options)

        start.aws = aws
        yield start


def finish(process, timeout=120):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert "Traceback" not in (err or "")
    return process.returncode, out, err


def little_room():
    """Writes fail part of the way through a file, as they do when a disk fills up."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def files_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("flag", ["--output=json=", "--save-snapshot="])
def test_a_disk_that_fills_up_costs_neither_the_earlier_file_nor_the_report(start, tmp_path, flag):
    (tmp_path / "kept").write_text(EARLIER)
    run = start(f"{flag}kept", "--format=json", preexec_fn=little_room, env={"PYTHONDONTWRITEBYTECODE": "1"})
    code, out, _ = finish(run)
    assert files_in(tmp_path) == {"kept": EARLIER}
    assert code == 2
    [error] = json.loads(out)["errors"]
    assert "kept" in error["message"]
    assert "cannot be written" in error["message"]


@needs_dev_full
def test_a_full_disk_under_stdout_is_an_error(start):
    with FULL.open("w") as full:
        code, _, err = finish(start(stdout=full))
    assert code == 1
    assert "No space left on device" in err


def test_a_report_that_is_cut_short_on_unbuffered_stdout_is_an_error(start, tmp_path):
    env = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with (tmp_path / "report").open("w") as file:
        code, _, err = finish(start(stdout=file, preexec_fn=little_room, env=env))
    assert code == 1
    assert "could not be written to stdout" in err


def test_a_closed_pipe_is_silent_and_keeps_the_exit_code(start, closed_pipe):
    assert finish(start(stdout=closed_pipe)) == (2, None, "")


def test_a_log_that_nobody_reads_does_not_cost_the_report(start, closed_pipe):
    code, out, _ = finish(start("-vv", "--format=json", stderr=closed_pipe))
    assert (code, json.loads(out)["complete"]) == (2, True)


def test_streams_that_are_closed_from_the_start_do_not_cost_the_files(start, tmp_path):
    code, *_ = finish(start("-v", "--output=json=report", preexec_fn=lambda: os.closerange(1, 3)))
    assert (code, json.loads((tmp_path / "report").read_text())["complete"]) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_ends_a_hanging_scan_and_leaves_earlier_files_whole(start, tmp_path, number):
    earlier = dict.fromkeys(["report.json", "snapshot"], EARLIER)
    for name in earlier:
        (tmp_path / name).write_text(EARLIER)
    hanging = threading.Event()
    start.aws.faults = lambda service, *_: None if service == "sts" else hanging.set() or "hang"
    process = start(
        "--output=report.json",
        "--save-snapshot=snapshot",
        env={"TFAUDIT_AWS_TIMEOUT": "3600"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    assert hanging.wait(120)
    process.send_signal(number)
    code, out, err = finish(process, timeout=30)
    assert (code, out, err.strip()) == (1, "", "tfaudit: interrupted.")
    assert files_in(tmp_path) == earlier


def test_a_check_that_crashes_is_an_error_and_the_others_still_run(start, tmp_path):
    state, plugins = CASES / EDITED / "recorded/terraform.tfstate", install_check(tmp_path, CRASHING_CHECK)
    done = scan(state, aws=start.aws, PYTHONPATH=plugins)
    [error] = done.json["errors"]
    assert error["check"] == "a-crasher"
    assert "KeyError at own_check.py:5" in error["message"]
    assert "planted" not in done.out + done.err
    assert (done.code, done.json["complete"]) == (2, False)
    assert {finding["service"] for finding in done.findings()} == {"route53", "cloudfront", "s3"}
