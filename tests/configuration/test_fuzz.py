import pytest

from tests.configuration.fuzz import exercise


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_configurations_never_raise(tmp_path, first):
    for seed in range(first, first + 100):
        exercise(tmp_path, seed)
