"""Reads the outputs of a state's root module."""

from typing import Any

import msgspec

from auditor.model.outputs import Outputs, StateOutput
from auditor.terraform.document import Document


class _Holder(msgspec.Struct):
    path: list[str] = []
    outputs: dict[str, Any] = {}


def read_outputs(document: Document) -> Outputs:
    """From any format. Outputs that are not as Terraform writes them count as none."""
    fields = document.fields
    try:
        if "outputs" in fields:
            written = msgspec.json.decode(fields["outputs"], type=dict[str, Any])
        elif "values" in fields:
            written = msgspec.json.decode(fields["values"], type=_Holder).outputs
        else:
            modules = msgspec.json.decode(fields.get("modules", b"[]"), type=list[_Holder])
            written = next((module.outputs for module in modules if module.path == ["root"]), {})
    except (ValueError, RecursionError):
        return {}
    return {name: _output(entry) for name, entry in written.items()}


def _output(entry: object) -> StateOutput:
    if isinstance(entry, dict):
        return StateOutput(entry.get("value"), bool(entry.get("sensitive")))
    return StateOutput(entry)  # Format 1 has bare strings.
