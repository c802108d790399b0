"""Asks real Terraform for the value of each expression in expressions.json, and writes the answers back.

To add a case, add its key to the file and run: python -m tests.configuration.record_expressions TERRAFORM
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.configuration.support import write

RECORDED = Path(__file__).with_name("expressions.json")
FILES = {
    "locals.tf": 'locals {\ntemplate = "Hello, $${upper(name)}"\n}\n',
    "data/hosts.yaml": "www: 192.0.2.1\n",
    "data/crlf.txt": "one\r\ntwo\r\n",
    "data/list.tftpl": '%{ for name in names ~}\n${name} "${ttl}" \\n $${x}\n%{ endfor ~}\n${ttl} end',
    "data/whole.tftpl": "${value}",
    "data/zones/a.yaml": "",
    "data/zones/b.yml": "",
    "data/zones/deeper/c.yaml": "",
}
"""What lies beside the expressions."""


def attempt(expression):
    """Gives `{value = ...}`, or "error" if the expression fails."""
    return f'try({{\nvalue = {expression}\n}}, "error")'


def main(terraform):
    expressions = list(json.loads(RECORDED.read_text(encoding="utf-8")))
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), FILES)
        attempts = ",\n".join(map(attempt, expressions))
        Path(folder, "main.tf").write_text(f"locals {{\nall = [{attempts}]\n}}\n", encoding="utf-8")
        output = subprocess.check_output(
            [terraform, "console"],
            input="jsonencode(local.all)",
            cwd=folder,
            env={**os.environ, "CHECKPOINT_DISABLE": "1"},
            encoding="utf-8",
        )
    # The console prints a string as HCL, which escapes template markers too.
    values = json.loads(json.loads(output.splitlines()[-1].replace("$${", "${").replace("%%{", "%{")))
    lines = [
        f"  {json.dumps(expression, ensure_ascii=False)}: {json.dumps(value, ensure_ascii=False)}"
        for expression, value in zip(expressions, values, strict=True)
    ]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
