"""Makes a function of plain, known data into one of values."""

from collections.abc import Callable
from typing import Any

from auditor.hcl.marks import deciding, settled, steady
from auditor.hcl.model import Unresolved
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


def decoding(decode: Callable[[str, str | None], Value]) -> Callable[[Value], Value]:
    """Make a function of a document's text, and of the name of its file if it has one, into one of values."""

    def apply(document: Value) -> Value:
        if document.data is UNKNOWN:
            return Value(UNKNOWN, deciding(document.marks))
        file = document.place.file if document.place else None
        try:
            return decode(to_string(document.data), file).marked(settled(document.marks))
        except EvaluationError as error:
            error.marks |= settled(document.marks)
            if file:
                remedy = "Run `terraform validate`. If that accepts it, give a plan with --plan."
                error.marks |= {Unresolved("file", f"the file {file} could not be decoded", remedy)}
            raise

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
