import os
from contextlib import ExitStack

import pytest

from auditor.aws.gateway import Aws
from auditor.model.settings import Settings
from tests.aws.estate import world
from tests.lab.fakeaws import FakeAws


@pytest.fixture
def fake(monkeypatch, tmp_path):
    """The stand-in, with the environment pointing at it and at nothing else."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "TF_", "TFAUDIT_"))]:
        monkeypatch.delenv(name)
    with FakeAws(world(), read_only=True) as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("HOME", str(tmp_path))
        yield server


@pytest.fixture
def connect(fake):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Aws(Settings(**settings)))


@pytest.fixture
def aws(connect):
    return connect()


@pytest.fixture
def aws_config(monkeypatch, tmp_path):
    def write(text):
        path = tmp_path / "aws-config"
        path.write_text(text)
        monkeypatch.setenv("AWS_CONFIG_FILE", str(path))

    return write
