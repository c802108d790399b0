"""The values given for the root module's variables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from auditor.hcl.addresses import unquoted
from auditor.hcl.conversion import PRIMITIVES
from auditor.hcl.files import file_names, read_body, shown
from auditor.hcl.module import Module
from auditor.hcl.parser import parse_expression
from auditor.hcl.syntax import Attribute, Body, Expression, Literal, Name, Unreadable
from auditor.model.errors import InputError

Given = Mapping[str, object]
"""By name: an `Expression` still to be evaluated, or else plain data."""

_ENVIRONMENT_PREFIX = "TF_VAR_"


def given_values(
    root: Module,
    environ: Mapping[str, str],
    var_files: Sequence[Path],
    variables: Mapping[str, object],
    plan_variables: Mapping[str, object],
) -> Given:
    """Later sources win, as in Terraform."""
    given: dict[str, object] = {}
    for name, declaration in root.variables.items():
        if (text := environ.get(_ENVIRONMENT_PREFIX + name)) is not None:
            given[name] = _from_text(text, declaration)
    for path in (*_automatic_files(root.folder), *var_files):
        given.update((name, attribute.expression) for name, attribute in _read_file(path).items())
    for name in variables.keys() & root.variables.keys():
        value = variables[name]
        given[name] = _from_text(value, root.variables[name]) if isinstance(value, str) else value
        if isinstance(given[name], Unreadable) and name not in plan_variables:
            raise InputError(
                f"variable {name}", "its value is not HCL", "Quote it as you would for Terraform's -var."
            )
    return given | dict(plan_variables)


def _automatic_files(folder: Path) -> list[Path]:
    names = file_names(folder)
    standard = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
    automatic = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
    return [folder / name for name in standard + automatic]


def _read_file(path: Path) -> dict[str, Attribute]:
    body = read_body(path, with_templates=False)
    if any(block.labels for block in body.blocks):
        raise InputError(shown(path), "holds blocks, not values of variables", "Name a .tfvars file.")
    return body.arguments()


def _from_text(text: str, declaration: Body) -> Expression:
    """Text is taken as it is unless the variable has a type that is not a scalar."""
    written = declaration.expression("type")
    kind = unquoted(written) if written else Name("string")
    return Literal(text) if isinstance(kind, Name) and kind.name in PRIMITIVES else parse_expression(text)
