"""Makes a function of plain, known data into one of values."""

from collections.abc import Callable
from typing import Any

from auditor.hcl.marks import settled, steady
from auditor.hcl.scalars import EvaluationError, UnsupportedError, to_string
from auditor.hcl.values import Value, from_plain, marks_of
from auditor.model.unknown import UNKNOWN

Parameter = Callable[[object], Any]


def lifted(
    function: Callable[..., object],
    *parameters: Parameter,
    rest: Parameter | None = None,
    lossless: bool = False,
) -> Callable[..., Value]:
    """`lossless` says that arguments that are new on every run make the result so too."""

    def apply(*arguments: Value) -> Value:
        extra = len(arguments) - len(parameters)
        if extra < 0 or (extra and rest is None):
            raise UnsupportedError
        resolved = [argument.resolved() for argument in arguments]
        marks = settled(marks_of(resolved))
        if not all(argument.known for argument in resolved):
            return Value(UNKNOWN, marks if lossless else steady(marks))
        conversions = [*parameters, *[rest or anything] * extra]
        converted = [convert(value.plain()) for convert, value in zip(conversions, resolved, strict=True)]
        return from_plain(function(*converted), marks)

    return apply


def anything(data: object) -> Any:
    return data


def list_of(element: Parameter) -> Parameter:
    def convert(data: object) -> list[Any]:
        if not isinstance(data, list):
            raise EvaluationError
        return [element(member) for member in data]

    return convert


strings = list_of(to_string)
