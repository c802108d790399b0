"""Strings, numbers and booleans, and Terraform's conversions between them."""

import re
from decimal import Decimal

from auditor.hcl.marks import NO_MARKS, Marks

Number = int | Decimal

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,9})?", re.ASCII)
_MAX_DIGITS = 308


class EvaluationError(Exception):
    """Terraform would fail here too, so `try` moves on. Anywhere else the result is unknown."""

    def __init__(self, marks: Marks = NO_MARKS) -> None:
        self.marks = marks


class UnsupportedError(EvaluationError):
    """Terraform may well succeed here. The result is unknown, even in `try`."""


def to_number(data: object) -> Number:
    """Whole numbers are always `int`. Others are decimal, so that 0.1 + 0.2 is 0.3 as in Terraform."""
    if type(data) is int and data.bit_length() < 1024:
        return data
    if isinstance(data, str) and _NUMBER.fullmatch(data):
        data = Decimal(data)
    elif isinstance(data, float):
        data = Decimal(repr(data))
    elif isinstance(data, bool) or not isinstance(data, int | Decimal):
        raise EvaluationError
    if isinstance(data, int) or not data.is_finite() or abs(data.adjusted()) >= _MAX_DIGITS:
        raise UnsupportedError
    return int(data) if data == int(data) else data


def to_integer(data: object) -> int:
    number = to_number(data)
    if not isinstance(number, int):
        raise EvaluationError
    return number


def to_string(data: object) -> str:
    if isinstance(data, str):
        return data
    if isinstance(data, bool):
        return "true" if data else "false"
    if isinstance(data, int):
        return str(data)
    if isinstance(data, Decimal):
        return f"{data:f}".rstrip("0")
    raise EvaluationError


def to_bool(data: object) -> bool:
    if isinstance(data, bool):
        return data
    if data in ("true", "1", "false", "0"):
        return data in ("true", "1")
    raise EvaluationError
