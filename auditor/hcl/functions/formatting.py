"""`format` and `formatlist`."""

import re
from collections.abc import Callable
from decimal import Decimal

from auditor.hcl.functions.encoding import jsonencode
from auditor.hcl.functions.lifting import anything, lifted
from auditor.hcl.limits import check_length, check_size
from auditor.hcl.marks import NO_MARKS, steady
from auditor.hcl.scalars import (
    EvaluationError,
    UnsupportedError,
    to_bool,
    to_integer,
    to_number,
    to_string,
)
from auditor.hcl.values import TypedList, Value, unknown_from
from auditor.model.unknown import UNKNOWN

_VERB = re.compile(
    r"%(?P<flags>[-+#0 ]*+)(?P<width>\d*+)(?:\.(?P<precision>\d+))?"
    r"(?:\[(?P<position>[1-9]\d*)\])?(?P<verb>.?)"
)


def _format(layout: str, *arguments: object) -> str:
    position = furthest = length = 0

    def substitute(match: re.Match[str]) -> str:
        nonlocal position, furthest, length
        if match[0] == "%%":
            return "%"
        position = int(match["position"] or position + 1)
        furthest = max(furthest, position)
        if position > len(arguments):
            raise EvaluationError
        check_length(int(match["width"] or 0) + int(match["precision"] or 0))
        text = _padded(_converted(arguments[position - 1], match), match)
        length += len(text)
        check_length(length)
        return text

    text = _VERB.sub(substitute, layout)
    if furthest < len(arguments):
        raise EvaluationError
    return text


def _converted(data: object, match: re.Match[str]) -> str:
    verb, flags, precision = match["verb"], match["flags"], match["precision"]
    sign = "+" if "+" in flags else " " if " " in flags else ""
    if verb == "v" and not precision:
        if isinstance(data, int | Decimal) and data and not -4 <= Decimal(data).adjusted() < 6:
            raise UnsupportedError  # Go turns to exponents.
        return data if isinstance(data, str) and "#" not in flags else jsonencode(data)
    if verb in ("s", "q"):
        text = to_string(data)[: int(precision or 0) or None]
        return text if verb == "s" else jsonencode(text)
    if verb == "t":
        return to_string(to_bool(data))
    if verb in ("d", "b", "o", "x", "X") and not precision and "#" not in flags:
        return format(to_integer(data), sign + verb)
    if verb in ("f", "e", "E"):
        return format(float(to_number(data)), f"{sign}.{precision or 6}{verb}")
    raise UnsupportedError


def _padded(text: str, match: re.Match[str]) -> str:
    width = int(match["width"] or 0)
    if "-" in match["flags"]:
        return text.ljust(width)
    return text.zfill(width) if "0" in match["flags"] else text.rjust(width)


_format_values = lifted(_format, to_string, rest=anything, lossless=True)


def _formatlist(layout: Value, *arguments: Value) -> Value:
    if any(argument.data is UNKNOWN for argument in (layout, *arguments)):
        return unknown_from(layout, *arguments)
    lists = [argument for argument in arguments if isinstance(argument.data, list)]
    lengths = {len(argument.data) for argument in lists} or {1}
    if len(lengths) > 1:
        raise EvaluationError
    rows, size = TypedList(), 0
    for position in range(lengths.pop()):
        row = _format_values(
            layout, *[a.data[position] if isinstance(a.data, list) else a for a in arguments]
        )
        size += row.size
        check_size(size)
        rows.append(row)
    return Value(rows, steady(NO_MARKS.union(*[argument.marks for argument in lists])))


FUNCTIONS: dict[str, Callable[..., Value]] = {"format": _format_values, "formatlist": _formatlist}
