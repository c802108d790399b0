import json

import pytest

from tests.driver import serve, state_of, world_of
from tests.faults.site import HEALTHY


@pytest.fixture
def aws():
    """The stand-in, holding a site with nothing wrong in it: any finding is a false one."""
    with serve(world_of(HEALTHY)) as server:
        yield server


@pytest.fixture
def state(tmp_path):
    path = tmp_path / "terraform.tfstate"
    path.write_text(json.dumps(state_of(HEALTHY)))
    return path
