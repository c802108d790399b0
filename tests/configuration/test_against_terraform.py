"""Every expression gives what Terraform 1.5.7 gave, or fails where it failed."""

import json

import pytest

from tests.configuration.record_expressions import RECORDED, attempt
from tests.configuration.support import value_of

CASES = json.loads(RECORDED.read_text(encoding="utf-8"))


@pytest.mark.parametrize("expression", CASES)
def test_expression(tmp_path, expression):
    value = value_of(tmp_path, attempt(expression))
    # As text, since True == 1 == 1.0 in Python.
    assert repr(value) == repr(CASES[expression])
