"""Every expression gives what Terraform 1.11.4 gave, or fails where it failed."""

import json

import pytest

from tests.configuration.record_expressions import FILES, RECORDED, attempt
from tests.configuration.support import value_of, write

CASES = json.loads(RECORDED.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("expressions"), FILES)


@pytest.mark.parametrize("expression", CASES)
def test_expression(folder, expression):
    value = value_of(folder, attempt(expression))
    # As text, since True == 1 == 1.0 in Python.
    assert repr(value) == repr(CASES[expression])
