"""Finds where JSON departs from the shape that it should have.

msgspec says so only in the text of its errors, which can change and can quote the file.
"""

from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import msgspec
import msgspec.inspect

_JSON_NAMES: dict[object, str] = {
    dict: "object",
    list: "array",
    tuple: "array",
    str: "str",
    int: "int",
    float: "float",
    bool: "bool",
    NoneType: "null",
}


class ShapeFault(NamedTuple):
    place: str = ""
    """As in `.resources[3].type`; empty for the whole."""
    cause: str = "an unexpected key or value"


def mismatch_in_json(text: bytes | memoryview | msgspec.Raw, shape: Any) -> ShapeFault:
    """As `mismatch_in`, for JSON that has not been decoded."""
    try:
        return mismatch_in(msgspec.json.decode(text), shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return ShapeFault()


def mismatch_in(value: object, shape: Any, place: str = "") -> ShapeFault:
    """The first part of a value that has the wrong shape."""
    while get_origin(shape) in (Union, UnionType, Annotated):
        shape = next(each for each in get_args(shape) if each is not NoneType)
    for step, part, part_shape in _parts(value, shape):
        if part is msgspec.NODEFAULT:
            return ShapeFault(place, f"missing required field `{step[1:]}`")
        if not _fits(part, part_shape):
            return mismatch_in(part, part_shape, place + step)
    expected = "object" if _fields(shape) else _JSON_NAMES.get(get_origin(shape) or shape)
    if expected in (None, _JSON_NAMES[type(value)]):
        return ShapeFault(place)
    return ShapeFault(place, f"expected `{expected}`, got `{_JSON_NAMES[type(value)]}`")


def _fields(shape: Any) -> tuple[msgspec.inspect.Field, ...]:
    return getattr(msgspec.inspect.type_info(shape), "fields", ())


def _fits(value: object, shape: Any) -> bool:
    try:
        msgspec.json.decode(msgspec.json.encode(value), type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return False
    return True


def _parts(value: object, shape: Any) -> Iterator[tuple[str, object, Any]]:
    """Each step into a value, with what is there and the shape that it should have."""
    origin, arguments = get_origin(shape), get_args(shape)
    if isinstance(value, list) and origin in (list, tuple):
        yield from ((f"[{index}]", item, arguments[0]) for index, item in enumerate(value))
    elif isinstance(value, dict) and origin is dict:
        # A key is the file's own text, so it is not told.
        yield from (("[...]", item, arguments[1]) for item in value.values())
    elif isinstance(value, dict) and _fields(shape):
        hints = get_type_hints(shape, include_extras=True)
        for field in _fields(shape):
            if field.encode_name in value or field.required:
                yield (
                    f".{field.encode_name}",
                    value.get(field.encode_name, msgspec.NODEFAULT),
                    hints[field.name],
                )
