"""Values as the evaluator holds them: marked, and unknown at any depth."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from auditor.hcl.limits import CHARACTERS_PER_ELEMENT, MAX_NESTING, LimitError, check_size
from auditor.hcl.marks import NO_MARKS, Mark, Marks, steady
from auditor.hcl.model import Unresolved
from auditor.hcl.scalars import to_number, to_string
from auditor.model.finding import Location
from auditor.model.unknown import UNKNOWN


class TypedList(list["Value"]):
    """Terraform's list. A plain `list` is its tuple."""


class TypedMap(dict[str, "Value"]):
    """Terraform's map. A plain `dict` is its object."""


class TypedSet(list["Value"]):
    """In Terraform's order, with no repeats. `make_set` builds it."""


@dataclass(frozen=True, slots=True, eq=False)
class Deferred:
    """An instance of a resource or of a module, whose attributes are worked out on demand."""

    get: Callable[[str], "Value"]
    names: Collection[str] | None
    """None if only the provider knows them."""
    marks: Marks = NO_MARKS
    """What a use of the whole of it rests on."""


class Value:
    """A scalar, UNKNOWN, a `Deferred`, or a list or dict of values. Its marks hold for all that is in it."""

    __slots__ = ("_inner", "data", "depth", "known", "marks", "place", "size")

    def __init__(self, data: Any, marks: Marks = NO_MARKS, place: Location | None = None) -> None:
        self.data = data
        self.place = place
        """The line of a data file that it was read from. Unlike a mark, it does not spread."""
        self.marks = marks
        self.size = 1
        self.depth = 0
        self.known: bool = data is not UNKNOWN and not isinstance(data, Deferred)
        """Whether it is known at every depth."""
        self._inner = NO_MARKS
        if isinstance(data, str):
            self.size += len(data) // CHARACTERS_PER_ELEMENT
        elif isinstance(data, list | dict):
            self._sum_up_children()
        elif isinstance(data, Deferred):
            self._inner = data.marks
        check_size(self.size)

    def _sum_up_children(self) -> None:
        inner: set[Mark] = set()
        for child in self.children():
            self.size += child.size
            self.known &= child.known
            if child.depth >= self.depth:
                self.depth = child.depth + 1
            if child.marks or child._inner:
                inner.update(child.marks, child._inner)
        if self.depth > MAX_NESTING:
            raise LimitError("builds a value that nests too deeply")
        self._inner = frozenset(inner) or NO_MARKS

    def children(self) -> Iterable["Value"]:
        if isinstance(self.data, dict):
            return self.data.values()
        return self.data if isinstance(self.data, list) else ()

    def marked(self, marks: Marks) -> "Value":
        if marks <= self.marks:
            return self
        copy = Value.__new__(Value)
        copy.data, copy.size, copy.depth, copy.known = self.data, self.size, self.depth, self.known
        copy.marks, copy._inner, copy.place = self.marks | marks, self._inner, self.place
        return copy

    def all_marks(self) -> Marks:
        """Its own marks and those of everything in it."""
        return self.marks | self._inner

    def first_place(self) -> Location | None:
        """Its own place in a data file, or else the first of those in it."""
        if self.place:
            return self.place
        places = filter(None, (child.first_place() for child in self.children()))
        return min(places, key=lambda place: place.line, default=None)

    def forced(self) -> "Value":
        """The same, but a `Deferred` becomes an object, or unknown if its attributes cannot be listed."""
        if not isinstance(self.data, Deferred):
            return self
        if self.data.names is None:
            return Value(UNKNOWN, self.all_marks())
        return Value({name: self.data.get(name) for name in self.data.names}, self.marks)

    def resolved(self) -> "Value":
        """Forced at every depth."""
        if self.known:
            return self
        value = self.forced()
        return value.mapped(Value.resolved, value.marks)

    def mapped(self, change: Callable[["Value"], "Value"], marks: Marks) -> "Value":
        if isinstance(self.data, dict):
            return Value(type(self.data)({key: change(child) for key, child in self.data.items()}), marks)
        if isinstance(self.data, list):
            return Value(type(self.data)(map(change, self.data)), marks)
        return Value(self.data, marks)

    def plain(self, fraction: Callable[[Decimal], object] = Decimal) -> Any:
        """Fresh lists and dicts with no marks."""
        data = self.data
        if isinstance(data, dict):
            return {key: data[key].plain(fraction) for key in sorted(data)}
        if isinstance(data, list):
            return [child.plain(fraction) for child in data]
        if isinstance(data, Decimal):
            return fraction(data)
        return UNKNOWN if isinstance(data, Deferred) else data


NULL = Value(None)
UNKNOWN_VALUE = Value(UNKNOWN)


def marks_of(values: Iterable[Value]) -> Marks:
    return NO_MARKS.union(*[value.all_marks() for value in values])


def unknown_from(*values: Value) -> Value:
    """An unknown that may or may not be made of these."""
    return Value(UNKNOWN, steady(marks_of(values)))


def unknown_because(why: Unresolved) -> Value:
    return Value(UNKNOWN, frozenset({why}))


def from_plain(data: object, marks: Marks = NO_MARKS) -> Value:
    if data is None or isinstance(data, str | bool):
        return Value(data, marks)
    if isinstance(data, int | float | Decimal):
        return Value(to_number(data), marks)
    if isinstance(data, Mapping):
        return Value({str(key): from_plain(member) for key, member in data.items()}, marks)
    if isinstance(data, list | tuple):
        return Value(TypedList(map(from_plain, data)), marks)
    if isinstance(data, set | frozenset):
        return make_set(map(from_plain, data), marks)
    return Value(UNKNOWN, marks)


def make_set(elements: Iterable[Value], marks: Marks) -> Value:
    return Value(TypedSet(sorted(without_repeats(elements), key=_set_order)), marks)


def without_repeats(elements: Iterable[Value]) -> list[Value]:
    """Elements that are not wholly known all stay."""
    kept: dict[object, Value] = {}
    for position, element in enumerate(elements):
        kept.setdefault(identity(element) if element.known else position, element)
    return list(kept.values())


def identity(value: Value, *, with_keys: bool = True) -> str:
    """Text that is equal for equal values. Terraform sorts sets by it, less the keys of objects."""
    data = value.data
    if isinstance(data, str):
        return json.dumps(data, ensure_ascii=False)
    if isinstance(data, bool):
        return "T" if data else "F"
    if isinstance(data, int | Decimal):
        return to_string(data)
    if isinstance(data, list):
        return "[" + "".join([identity(child, with_keys=with_keys) + ";" for child in data]) + "]"
    if isinstance(data, dict):
        keyed = with_keys or isinstance(data, TypedMap)
        labels = {key: json.dumps(key) + ":" if keyed else "" for key in sorted(data)}
        members = [label + identity(data[key], with_keys=with_keys) + ";" for key, label in labels.items()]
        return "{" + "".join(members) + "}"
    return "~" if data is None else "?"


def _set_order(value: Value) -> tuple[int, Any]:
    if isinstance(value.data, str):
        return 0, value.data
    if isinstance(value.data, int | Decimal):
        return 1, value.data
    if isinstance(value.data, list | dict):
        return 2, identity(value, with_keys=False)
    return (4 if value.data is None else 3), 0
