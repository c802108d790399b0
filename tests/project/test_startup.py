"""Asking for help loads nothing heavy."""

import pytest

from auditor import __version__
from auditor.cli import tfaudit as commands
from tests.driver import tfaudit, tfaudit_process

HEAVY = {"boto3", "botocore", "jinja2", "yaml", "tree_sitter", "tree_sitter_hcl", "dns"}


def imported_by(*args):
    result = tfaudit_process(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.code == 0, result.err[-500:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in result.err.splitlines()}


@pytest.mark.parametrize("command", ["", *commands.list_commands(None)])
def test_help_imports_no_heavy_library(command):
    imported = imported_by(*command.split(), "--help")
    assert "click" in imported
    assert not imported & HEAVY


def test_the_version():
    assert tfaudit("--version").out == f"tfaudit {__version__}\n"
