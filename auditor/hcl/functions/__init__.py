"""Terraform's pure functions. One that is missing here gives an unknown."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache

from auditor.hcl.functions import (
    clock,
    containers,
    encoding,
    formatting,
    numeric,
    patterns,
    text,
    yaml,
)
from auditor.hcl.limits import Meter
from auditor.hcl.marks import LISTED, deciding, steady
from auditor.hcl.model import Unresolved
from auditor.hcl.scalars import EvaluationError, UnsupportedError
from auditor.hcl.values import Value, marks_of, unknown_from
from auditor.model.unknown import UNKNOWN

FUNCTIONS: dict[str, Callable[..., Value]] = {
    name: function
    for family in (clock, containers, encoding, formatting, numeric, patterns, text, yaml)
    for name, function in family.FUNCTIONS.items()
}
_PICK_ONE = {"coalesce", "coalescelist", "element", "length", "lookup", "one"}
_SHALLOW = {"concat", "keys", "merge", "reverse", "slice", "values", "zipmap"}
_GIVE_LISTS = {
    "coalescelist",
    "compact",
    "concat",
    "distinct",
    "flatten",
    "formatlist",
    "keys",
    "slice",
    "sort",
    "split",
    "values",
}


def call(name: str, arguments: Sequence[Value], meter: Meter) -> Value:
    function = FUNCTIONS.get(name)
    if function is None or not _takes(function, len(arguments)):
        why = Unresolved("function", f"tfaudit does not evaluate {name}()", "Give a plan with --plan.")
        return unknown_from(*arguments).marked(frozenset({why}))
    meter.spend_on(sum(_touched(name, argument) for argument in arguments))
    try:
        result = function(*arguments)
    except EvaluationError as error:
        error.marks = error.marks or deciding(marks_of(arguments))
        raise
    except (ValueError, ArithmeticError):
        # Python's libraries do not draw the line exactly where Go's do.
        raise UnsupportedError(steady(marks_of(arguments))) from None
    meter.spend_on(_touched(name, result))
    return result.marked(LISTED) if result.data is UNKNOWN and name in _GIVE_LISTS else result


def _touched(name: str, value: Value) -> int:
    """How many of the value's elements the function goes through."""
    if value.depth and name in _PICK_ONE:
        return 0
    return len(value.data) if value.depth and name in _SHALLOW else value.size


@cache
def _takes(function: Callable[..., Value], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True
