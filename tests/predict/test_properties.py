"""The properties on a case of each kind. `python -m tests.predict.properties` takes every case."""

import pytest

from tests.driver import CASES
from tests.predict.properties import violations


@pytest.mark.parametrize(
    "name",
    [
        "for-each-leaves-out-a-name",
        "year-in-comment",
        "added-name-deletes-validation-records",
        "zone-not-empty",
    ],
)
def test_evidence_and_unrelated_changes_hide_nothing_and_suppositions_give_no_certainty(name):
    assert list(violations(CASES / name)) == []
