"""The JSON syntax: `.tf.json` and `.tfvars.json`."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from auditor.hcl.limits import MAX_NESTING
from auditor.hcl.parser import parse_template
from auditor.hcl.scalars import EvaluationError, to_number
from auditor.hcl.syntax import Body, Expression, Literal, ObjectOf, Pair, TupleOf, object_content
from auditor.model.errors import InputError
from auditor.model.finding import Location

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*+:)?')
_NEXT_STEP = "Run `terraform validate` in its folder and fix what that reports."


def parse_json_file(text: str, file: str, *, with_templates: bool) -> Body:
    try:
        # Pairs, since a key may repeat.
        document = json.loads(text, object_pairs_hook=tuple, parse_float=Decimal)
        root = _expression(document, 1, key_lines(text), parse_template if with_templates else Literal)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}", "this is not valid JSON", _NEXT_STEP) from None
    except (RecursionError, ValueError, ArithmeticError, EvaluationError):
        raise InputError(file, "it nests too deeply or holds a number out of range", _NEXT_STEP) from None
    if not isinstance(root, ObjectOf):
        raise InputError(file, "it does not hold a JSON object", _NEXT_STEP)
    return Body("", (), Location(file, 1), lambda: object_content(root, file))


def key_lines(text: str) -> Iterator[int]:
    """The line of each key, in the document's order. The `json` module keeps no positions."""
    line, offset = 1, 0
    for match in _STRING.finditer(text):
        if match[1]:
            line += text.count("\n", offset, match.start())
            offset = match.start()
            yield line


def _expression(
    value: Any, line: int, lines: Iterator[int], string: Callable[[str], Expression], depth: int = 0
) -> Expression:
    if depth > MAX_NESTING:
        raise RecursionError
    items = []
    if isinstance(value, tuple):
        for key, member in value:
            line = next(lines)
            item = Pair(string(key), _expression(member, line, lines, string, depth + 1), line)
            if key != "//":
                items.append(item)
        return ObjectOf(items)
    if isinstance(value, list):
        for position, member in enumerate(value):
            element = _expression(member, line, lines, string, depth + 1)
            start = element.items[0].line if isinstance(element, ObjectOf) and element.items else line
            items.append(Pair(Literal(position), element, start))
        return TupleOf(items)
    if isinstance(value, str):
        return string(value)
    return Literal(value if value is None or isinstance(value, bool) else to_number(value))
