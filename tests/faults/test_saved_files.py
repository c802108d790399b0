"""Files as people save them, and files that cannot be used, through the command line.

version-1/ holds a snapshot as the first release wrote it. Never save it again: it must open in every release.
"""

import codecs
import gzip
import json
from pathlib import Path

import pytest

from tests.driver import CASES, serve, tfaudit, world_of
from tests.faults.site import scan, unchecked_resources

STATE, SNAPSHOT = (Path(__file__).with_name("version-1") / n for n in ("terraform.tfstate", "snapshot.json"))
PLANNED = "added-name-deletes-validation-records"
PLAN = CASES / PLANNED / "recorded/plan.json"
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
DRIFTED = {
    "aws_cloudfront_distribution.plain",
    "aws_cloudfront_distribution.site",
    "aws_route53_record.mx",
    "aws_route53_record.wild",
    "aws_s3_bucket_replication_configuration.data",
}
SAVED_AS = {
    "Notepad": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "log lines": lambda text: f"[INFO] Downloading {{modules}}\n{text}\n::debug::exitcode: 0\n".encode(),
}


def indented(path):
    return json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)


def drifted(done):
    return {finding["address"] for finding in done.findings() if finding["outcome"] == "drift"}


def test_a_version_1_snapshot_opens_and_keeps_absent_apart_from_unread():
    done = scan(STATE, "--snapshot", SNAPSHOT)
    assert drifted(done) == DRIFTED
    assert [entry["address"] for entry in unchecked_resources(done)] == ["aws_route53_health_check.origin"]
    # What needs a newer read is not judged, and is no error.
    assert "the target of lb.example.com A" in [entry["address"] for entry in done.json["unchecked"]]
    assert [error["action"] for error in done.json["errors"]] == ["route53:ListHealthChecks"]
    assert {each["outcome"] for each in done.findings() if each["confidence"] != "hint"} == {"drift"}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_state_and_a_snapshot_read_the_same_however_they_were_saved(form, tmp_path):
    for path in (STATE, SNAPSHOT):
        (tmp_path / path.name).write_bytes(SAVED_AS[form](indented(path)))
    assert drifted(scan(tmp_path / STATE.name, "--snapshot", tmp_path / SNAPSHOT.name)) == DRIFTED


def test_a_plan_piped_from_powershell_reads_the_same():
    with serve(world_of(PLANNED)) as aws:
        piped = SAVED_AS["PowerShell"](indented(PLAN))
        done = tfaudit("scan", "--plan=-", "--format=json", aws=aws, stdin=piped)
    truth = json.loads(PLAN.with_name("truth.json").read_text())
    assert {f["object"] for f in done.findings() if f["outcome"] == "delete"} == set(truth["delete"])


def test_an_ascii_locale_changes_nothing(tmp_path):
    state = tmp_path / "büro.tfstate"
    state.write_bytes(STATE.read_bytes().replace(b'"comment": null', '"comment": "Büro ✓"'.encode()))
    args = ["scan", state, "--snapshot", SNAPSHOT, f"--output=csv={tmp_path}/report.csv"]
    done = tfaudit(*args, env=ASCII_LOCALE)
    assert done.code == 2
    for report in (done.out, (tmp_path / "report.csv").read_text("utf-8")):
        assert "Büro ✓" in report


def refusal(*args):
    done = tfaudit("scan", *args)
    assert done.code == 1
    assert "Traceback" not in done.err
    return done.err


def test_each_unusable_state_gets_its_own_message(tmp_path):
    text = indented(STATE)
    files = {
        "is empty": "",
        "is cut off": text[:2000],
        "is a plan, not a state": PLAN.read_text(),
        "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
        "merge conflict": f"<<<<<<< HEAD\n{text}\n=======\n{text}\n>>>>>>> main\n",
        "points at a backend": '{"version": 3, "backend": {"type": "s3", "config": {}}}',
        "is encrypted": '{"serial": 1, "encrypted_data": "AAAA", "encryption_version": "v0"}',
        "state format 5": text.replace('"version": 4', '"version": 5'),
        "levels deep": '{"version": 4, "resources": ' + "[" * 100_000 + "]" * 100_000 + "}",
    }
    paths = [tmp_path / f"{n}.tfstate" for n in range(len(files))]
    for path, content in zip(paths, files.values(), strict=True):
        path.write_text(content)
    for line, path, cause in zip(refusal(*paths).splitlines(), paths, files, strict=True):
        assert line.startswith(f"tfaudit: {path}: ")
        assert cause in line


def test_a_state_given_as_a_plan_is_refused():
    assert f"{STATE}: is a state, not a plan" in refusal("--plan", STATE)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:3000], "is cut off"),
        (lambda text: text.replace("192.0.2.1", "192.0.2.9"), "damaged or edited"),
        (lambda text: text.replace('"sha256"', '"other"'), "damaged or edited"),
        (lambda text: text.replace('"tfaudit_snapshot":1', '"tfaudit_snapshot":2'), "Upgrade tfaudit"),
        (lambda _: STATE.read_text(), "not a tfaudit snapshot"),
    ],
    ids=["cut off", "edited", "checksum removed", "from the future", "a state"],
)
def test_an_unusable_snapshot_is_refused(tmp_path, damage, cause):
    (tmp_path / "snapshot").write_text(damage(SNAPSHOT.read_text()))
    [line] = refusal(STATE, "--snapshot", tmp_path / "snapshot").splitlines()
    assert line.startswith(f"tfaudit: {tmp_path}/snapshot: ")
    assert cause in line
