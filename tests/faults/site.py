"""The recorded sites that these tests audit, and how they run the audit."""

from tests.driver import tfaudit, tfaudit_process
from tests.lab.fakeaws.server import MAIN_ACCOUNT

HEALTHY, EDITED = "healthy-site-provider-4", "site-edited-by-hand"


def scan(*args, aws=None, attempts=2, **env):
    run = tfaudit_process if "PYTHONPATH" in env else tfaudit
    done = run("scan", *args, "--format=json", aws=aws, env={"AWS_MAX_ATTEMPTS": str(attempts), **env})
    assert "Traceback" not in done.err
    return done


def only_error(done):
    """The one error of a run that is incomplete and cries no wolf."""
    assert (done.code, done.json["complete"], done.findings()) == (1, False, [])
    [error] = done.json["errors"]
    assert error["fix"]
    return error


def unchecked_resources(done):
    return [entry for entry in done.json["unchecked"] if entry["kind"] == "resource"]


def unchecked_types(done):
    return {entry["address"].partition(".")[0] for entry in unchecked_resources(done)}


def held(world, kind):
    return world[MAIN_ACCOUNT][kind]


def install_check(folder, source):
    """Register `source`'s CHECK as an installed package would. Returns the folder for PYTHONPATH."""
    (folder / "own_check.py").write_text(source)
    metadata = folder / "own_check-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: own-check\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[tfaudit.checks]\nown = own_check:CHECK\n")
    return str(folder)
