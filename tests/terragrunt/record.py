"""Asks real Terragrunt what each unit of the example comes to, and writes the answers to rendered.json.

After a change to the example, with Terraform on the PATH: python -m tests.terragrunt.record TERRAGRUNT
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.configuration.support import write
from tests.terragrunt.example import ENVIRONMENT, FILES, UNITS

RECORDED = Path(__file__).with_name("rendered.json")
TOP = "(repository)"


def render(terragrunt, unit):
    environment = {"PATH": os.environ["PATH"], "HOME": str(unit), "CHECKPOINT_DISABLE": "1", **ENVIRONMENT}
    command = [terragrunt, "render", "--json", "--non-interactive", "--tf-path", "terraform"]
    rendered = json.loads(subprocess.check_output(command, cwd=unit, env=environment))
    source = (rendered.get("terraform") or {}).get("source")
    return {
        "inputs": rendered["inputs"],
        "backend": [rendered["remote_state"]["backend"], rendered["remote_state"]["config"]],
        "module": str((unit / (source or ".")).resolve()),
        "generated": {
            each["path"]: each["contents"] for each in rendered["generate"].values() if not each["disable"]
        },
    }


def main(terragrunt):
    with tempfile.TemporaryDirectory() as folder:
        top = write(Path(folder).resolve(), FILES)
        subprocess.run(["git", "init", "--quiet", top], check=True)
        units = {unit: render(terragrunt, top / unit) for unit in UNITS}
    RECORDED.write_text(json.dumps(units, indent=1, sort_keys=True).replace(str(top), TOP) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
