"""Each unit of the example comes to what Terragrunt 1.0.6 rendered."""

import json

import pytest

from auditor.model.outputs import StateOutput
from auditor.terragrunt.model import UnitContext
from auditor.terragrunt.unit import Unit
from tests.configuration.support import write
from tests.terragrunt.example import ENVIRONMENT, FILES, OUTPUTS, UNITS
from tests.terragrunt.record import RECORDED, TOP


@pytest.mark.parametrize("name", UNITS)
def test_unit(tmp_path, name):
    outputs = {tmp_path / "live/prod/dns": {key: StateOutput(value) for key, value in OUTPUTS.items()}}
    context = UnitContext(repository=write(tmp_path, FILES), environ=ENVIRONMENT, outputs=outputs.__getitem__)
    unit = Unit(tmp_path / name / "terragrunt.hcl", context)
    ours = {
        "inputs": {key: value.plain() for key, value in unit.variables().inputs.items()},
        "backend": [unit.backend.type, unit.backend.settings],
        "module": str(unit.workdir.folder),
        "generated": {key: file.text for key, file in unit.workdir.generated.items()},
    }
    assert ours == json.loads(RECORDED.read_text().replace(TOP, str(tmp_path)))[name]
