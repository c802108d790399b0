"""Type constraints, and the conversion of a value to one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from auditor.model.unknown import UNKNOWN
from auditor.terraform.config.marks import LISTED
from auditor.terraform.config.scalars import EvaluationError, to_bool, to_number, to_string
from auditor.terraform.config.syntax import Call, Expression, Name, ObjectOf, TupleOf, constant
from auditor.terraform.config.values import (
    NULL,
    Deferred,
    TypedList,
    TypedMap,
    Value,
    make_set,
)

PRIMITIVES: Mapping[str, Callable[[object], object]] = {
    "string": to_string,
    "number": to_number,
    "bool": to_bool,
}


@dataclass(frozen=True, slots=True)
class Type:
    kind: str
    element: "Type | None" = None
    members: Mapping[str, "Type"] = field(default_factory=dict)
    """An object's attributes, or a tuple's elements by position."""
    default: Value | None = None
    """Set for an `optional()` attribute."""


ANY = Type("any")


def read_type(expression: Expression, evaluate: Callable[[Expression], Value]) -> Type:
    match expression:
        case Name(kind):
            return Type(kind)
        case Call("list" | "set" | "map" as kind, [element]):
            return Type(kind, read_type(element, evaluate))
        case Call("object" | "tuple" as kind, [ObjectOf(items) | TupleOf(items)]):
            return Type(kind, members={str(constant(i.key)): read_type(i.value, evaluate) for i in items})
        case Call("optional", [inner, *default]):
            base = read_type(inner, evaluate)
            return Type(base.kind, base.element, base.members, evaluate(default[0]) if default else NULL)
    return ANY


def convert(value: Value, wanted: Type) -> Value:
    if value.data is UNKNOWN and wanted.kind in ("list", "set"):
        return value.marked(LISTED)
    if wanted.kind == "any" or value.data is None or value.data is UNKNOWN:
        return value
    if wanted.kind in PRIMITIVES:
        converted = PRIMITIVES[wanted.kind](value.data)
        return value if converted is value.data else Value(converted, value.marks)
    if wanted.kind == "object":
        return Value({name: _member(value, name, kind) for name, kind in wanted.members.items()}, value.marks)
    value = value.forced()
    data = value.data
    if data is UNKNOWN:
        return value
    if wanted.kind == "map" and isinstance(data, dict):
        return Value(TypedMap(zip(data, _elements(value, wanted), strict=True)), value.marks)
    if wanted.kind == "list" and isinstance(data, list):
        return Value(TypedList(_elements(value, wanted)), value.marks)
    if wanted.kind == "set" and isinstance(data, list):
        return make_set(_elements(value, wanted), value.marks)
    if wanted.kind == "tuple" and isinstance(data, list) and len(data) == len(wanted.members):
        return Value(list(map(convert, data, wanted.members.values())), value.marks)
    raise EvaluationError(value.marks)


def unified(elements: list[Value]) -> list[Value]:
    """The elements of one collection share a type, and mixed scalars become strings."""
    kinds = {type(element.data) for element in elements if element.data is not None and element.known}
    if str not in kinds or len(kinds) == 1:
        return elements
    return [convert(element, Type("string")) for element in elements]


def _elements(collection: Value, wanted: Type) -> list[Value]:
    if wanted.element is None or wanted.element.kind == "any":
        return unified(list(collection.children()))
    return [convert(element, wanted.element) for element in collection.children()]


def _member(value: Value, name: str, wanted: Type) -> Value:
    data = value.data
    if isinstance(data, Deferred):
        given = data.get(name) if data.names is None or name in data.names else None
    elif isinstance(data, dict):
        given = data.get(name)
    else:
        raise EvaluationError(value.marks)
    if wanted.default and (given is None or given.data is None):
        given = wanted.default.marked((given or NULL).marks)
    if given is None:
        raise EvaluationError(value.marks)
    return convert(given, wanted)
