"""The wheel holds all that the program needs, and runs away from the checkout."""

import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from tests.driver import ROOT, environment

PACKAGES = ("auditor", "checks")


def source_files():
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    return {path.relative_to(ROOT).as_posix() for path in paths if "__pycache__" not in path.parts}


def installed_files():
    return {f"auditor/{name}" if name.startswith("checks/") else name for name in source_files()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    [path] = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_the_wheel_holds_all_the_source_in_one_package(wheel):
    held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == installed_files()
    assert held >= {
        "auditor/demo/examples/deleted-records/.terraform.lock.hcl",
        "auditor/demo/examples/incident/snapshot.json",
        "auditor/report/assets/report.html",
        "auditor/py.typed",
        "auditor/checks/built_in.py",
    }


def test_the_wheel_has_the_command_and_the_licence(wheel):
    metadata = {name.partition(".dist-info/")[2]: name for name in wheel.namelist()}
    assert b"tfaudit = auditor.cli:main" in wheel.read(metadata["entry_points.txt"])
    assert b"Apache License" in wheel.read(metadata["licenses/LICENSE"])


def test_the_source_distribution_can_rebuild_the_wheel():
    included = {file.relative_path for file in SdistBuilder(str(ROOT)).recurse_included_files()}
    assert included >= source_files()


def test_the_unpacked_wheel_runs_an_example(wheel, tmp_path):
    wheel.extractall(tmp_path)
    (tmp_path / "checks.py").write_text("raise SystemExit('a module of the user')")
    script = (
        "import auditor.cli, auditor.checks.built_in as built_in;"
        "print(auditor.__file__, built_in.__file__, flush=True); auditor.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "demo", "deleted-records"],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[0].count(str(tmp_path)) == len(PACKAGES)
    assert "DO NOT APPLY" in done.stdout
