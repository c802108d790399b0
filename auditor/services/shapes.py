"""Hold a request to botocore's model: required members, lengths, ranges, enumerations and patterns.

botocore's own validator knows no maximum, enumeration or pattern, and no unknown value.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from botocore import xform_name

from auditor.aws.models import input_shape
from auditor.model.keys import Key
from auditor.services.rules import is_pending
from auditor.services.simulated import Refusal
from auditor.terraform.change import Change

_NEWER_VALUE = "AWS has not added that value since the installed botocore was released"
_WIDER_CLASSES = {r"\p{L}": r"\w", r"\p{N}": r"\w", r"\p{Z}": r"\s"}
_UNITS = {"string": " characters", "list": " members", "map": " members"}


class _Violation(NamedTuple):
    path: tuple[str, ...]
    what: str
    """Follows the member's name. It never quotes the value, which may be a secret."""
    conditions: tuple[str, ...] = ()


def shape_refusals(
    operation: tuple[str, str],
    members: Mapping[str, Any],
    arguments: Mapping[str, str],
    change: Change,
    key: Callable[[], Key],
) -> Iterator[Refusal]:
    service, name = operation
    shape = input_shape(service, name)
    if shape is None:
        return
    for violation in _violations(shape, members, ()):
        spelled = [arguments.get(member) or xform_name(member) for member in violation.path]
        attribute = next((argument for argument in spelled if argument in change.after), None)
        inner = spelled[spelled.index(attribute) :] if attribute else spelled[-1:]
        shown = ".".join(dict.fromkeys(argument for argument in inner if argument != "items"))
        yield Refusal(
            key(),
            f"{shown} {violation.what}",
            f"Correct {shown}: the API reference gives the limits of {violation.path[-1]} under {name}.",
            attribute,
            conditions=violation.conditions,
            source=f"botocore's model of {service} {name}",
        )


def _violations(shape: Any, value: Any, path: tuple[str, ...]) -> Iterator[_Violation]:
    if value is None or is_pending(value):
        return
    if shape.type_name == "structure" and isinstance(value, Mapping):
        for name in shape.required_members:
            if name in value and value[name] is None:  # one that the builder leaves out is not modelled
                yield _Violation((*path, name), "is required, and is not set")
        for name, member in value.items():
            if name in shape.members:
                yield from _violations(shape.members[name], member, (*path, name))
    elif shape.type_name == "list" and isinstance(value, list):
        yield from _out_of_range(shape, len(value), path)
        for item in value:
            yield from _violations(shape.member, item, path)
    elif shape.type_name == "string" and isinstance(value, str):
        yield from _out_of_range(shape, len(value), path)
        pattern = _compiled(shape.metadata.get("pattern"))
        if shape.enum and value not in shape.enum:
            yield _Violation(path, "is none of the values that the API lists", (_NEWER_VALUE,))
        elif pattern and not pattern.fullmatch(value):
            yield _Violation(path, "does not have the form that the API takes")
    elif shape.type_name in ("integer", "long") and isinstance(value, int | float):
        yield from _out_of_range(shape, value, path)


def _out_of_range(shape: Any, size: float, path: tuple[str, ...]) -> Iterator[_Violation]:
    least, most = shape.metadata.get("min"), shape.metadata.get("max")
    unit = _UNITS.get(shape.type_name, "")
    measured = f"has {size:,}{unit}" if unit else "is out of range"
    if least is not None and size < least:
        yield _Violation(path, f"{measured}, and the API takes no less than {least:,}")
    if most is not None and size > most:
        yield _Violation(path, f"{measured}, and the API takes no more than {most:,}")


@cache
def _compiled(pattern: str | None) -> re.Pattern[str] | None:
    """The model's patterns are Java's. None for one that Python cannot read."""
    if not pattern:
        return None
    for java, python in _WIDER_CLASSES.items():
        pattern = pattern.replace(java, python)
    try:
        return re.compile(pattern, re.DOTALL)
    except re.error:
        return None
