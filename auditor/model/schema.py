"""Declare once how an attribute is spelled by Terraform and by the API, and read both into one form.

In a state or plan, an attribute that is absent is one that the provider did not have: it is unknown.
In configuration (`written`), it takes its default, unless the provider computes it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

from auditor.model.attributes import Attributes, as_blocks
from auditor.model.diff import Keyed, Ordered, Values
from auditor.model.secret import Secret
from auditor.model.unknown import UNKNOWN, is_known

UNMODELLED = "NotInBotocore"
"""In an answer from AWS, the paths that botocore could not have passed on. Their fields are unknown."""
_SCALARS = (str, int, float)
_EMPTY: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Field:
    name: str
    api: str
    """A dotted path in the API's object; empty for the object itself."""
    _: KW_ONLY
    default: Any = None
    computed: bool = False
    """AWS chooses a value where none is given, so null says nothing."""

    def from_terraform(self, attributes: Attributes, from_config: bool) -> Any:
        value = attributes.get(self.name, None if from_config else UNKNOWN)
        if value is None or value == "":
            return UNKNOWN if self.computed else self.default
        return UNKNOWN if value is UNKNOWN else self._from_terraform(value, from_config)

    def from_api(self, source: Any) -> Any:
        for step in self.steps:
            source = source.get(step)
            if source is None:
                return self.default
        return self.default if source == "" else self._from_api(source)

    def api_paths(self) -> Iterator[str]:
        yield self.api

    def without(self, paths: Collection[str]) -> "Field":
        """This field, for answers that cannot have these paths."""
        own = list(self.api_paths())
        return _Unmodelled(self.name, self.api) if own and all(path in paths for path in own) else self

    @cached_property
    def steps(self) -> list[str]:
        """The members on the way to it in the API's object."""
        return self.api.split(".") if self.api else []

    def _from_terraform(self, value: Any, from_config: bool) -> Any:
        if isinstance(value, _SCALARS) or is_known(value):
            return self._from_api(value)
        return UNKNOWN

    def _from_api(self, value: Any) -> Any:
        raise NotImplementedError


class _Unmodelled(Field):
    def from_api(self, source: Any) -> Any:
        return UNKNOWN


@dataclass(frozen=True, kw_only=True)
class Text(Field):
    default: Any = ""
    fold: Callable[[str], str] = str

    def _from_api(self, value: Any) -> Any:
        return self.fold(str(value))


@dataclass(frozen=True, kw_only=True)
class SecretText(Field):
    default: Any = Secret("")  # noqa: RUF009 - it is immutable

    def _from_api(self, value: Any) -> Any:
        return Secret(str(value))


@dataclass(frozen=True, kw_only=True)
class Number(Field):
    default: Any = 0

    def _from_api(self, value: Any) -> Any:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            return UNKNOWN
        return int(number) if number.is_integer() else number


@dataclass(frozen=True, kw_only=True)
class Flag(Field):
    default: Any = False

    def _from_api(self, value: Any) -> Any:
        return value in (True, "true", "1", "Enabled", "ENABLED")


@dataclass(frozen=True, kw_only=True)
class TextSet(Field):
    default: Any = frozenset()
    fold: Callable[[str], str] = str
    member: str | None = None
    """Where the API wraps each member in an object, its one key."""

    def _from_terraform(self, value: Any, from_config: bool) -> Any:
        return _EMPTY if value == [] else super()._from_terraform(value, from_config)

    def _from_api(self, value: Any) -> Any:
        if not isinstance(value, list):
            return UNKNOWN
        members = []
        for item in value:
            member = item.get(self.member) if isinstance(item, dict) else item
            if member is not None and member != "":
                members.append(self.fold(str(member)))
        return frozenset(members)

    def api_paths(self) -> Iterator[str]:
        yield f"{self.api}.{self.member}" if self.member else self.api


@dataclass(frozen=True)
class Schema:
    fields: Sequence[Field]
    tidy: Callable[[Values], Any] | None = None
    """Erases what AWS ignores. For a nested block it may return None, to say that the block does nothing."""

    def from_terraform(self, attributes: Attributes, from_config: bool = False) -> Any:
        values, absent = self._unset_in_terraform.copy(), None if from_config else UNKNOWN
        for field in self.fields:
            value = attributes.get(field.name, absent)
            if value is UNKNOWN:
                values[field.name] = UNKNOWN
            elif value is not None and value != "":
                values[field.name] = field._from_terraform(value, from_config)
        return self.tidy(values) if self.tidy else values

    def from_api(self, source: Mapping[str, Any]) -> Any:
        schema = self.without(source[UNMODELLED]) if UNMODELLED in source else self
        values = schema._unset_in_api.copy()
        for member in source:
            for field in schema._readers.get(member, ()):
                values[field.name] = field.from_api(source)
        return self.tidy(values) if self.tidy else values

    def api_paths(self) -> Iterator[str]:
        for field in self.fields:
            yield from field.api_paths()

    @cached_property
    def all_api_paths(self) -> frozenset[str]:
        return frozenset(self.api_paths())

    def without(self, paths: Collection[str]) -> "Schema":
        """This schema, for answers that cannot have these paths. Every answer of a run lacks the same."""
        lacking = frozenset(paths)
        if lacking not in self._narrowed:
            self._narrowed[lacking] = replace(self, fields=[field.without(paths) for field in self.fields])
        return self._narrowed[lacking]

    @cached_property
    def _narrowed(self) -> dict[frozenset[str], "Schema"]:
        return {}

    # Most fields of most objects are not set, so each reading starts from a copy of these.

    @cached_property
    def _unset_in_terraform(self) -> Values:
        return {field.name: field.from_terraform({}, from_config=True) for field in self.fields}

    @cached_property
    def _unset_in_api(self) -> Values:
        return {field.name: field.from_api({}) for field in self.fields}

    @cached_property
    def _readers(self) -> dict[str, list[Field]]:
        """The fields that read each member of the API's object."""
        readers = defaultdict(list)
        for field in self.fields:
            for member in {path.partition(".")[0] for path in field.api_paths()}:
                readers[member].append(field)
        return dict(readers)


@dataclass(frozen=True)
class _Nested(Field):
    schema: Schema

    def api_paths(self) -> Iterator[str]:
        for path in self.schema.api_paths():
            yield ".".join(filter(None, (self.api, path)))

    def without(self, paths: Collection[str]) -> Field:
        whole = super().without(paths)
        prefix = f"{self.api}." if self.api else ""
        inner = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
        return replace(self, schema=self.schema.without(inner)) if whole is self and inner else whole

    def _each(self, value: Any, from_config: bool) -> list[Any] | None:
        if isinstance(value, list) and UNKNOWN in value:
            return None
        return [self.schema.from_terraform(item, from_config) for item in as_blocks(value)]


@dataclass(frozen=True)
class Block(_Nested):
    """At most one nested block."""

    def _from_terraform(self, value: Any, from_config: bool) -> Any:
        if not value:
            return None
        found = self._each(value, from_config)
        return UNKNOWN if found is None else next(iter(found), None)

    def _from_api(self, value: Any) -> Any:
        return self.schema.from_api(value)


@dataclass(frozen=True, kw_only=True)
class Blocks(_Nested):
    """Nested blocks that one attribute tells apart."""

    key: str
    ordered: bool = False

    def from_terraform(self, attributes: Attributes, from_config: bool) -> Any:
        found = super().from_terraform(attributes, from_config)
        return self._keyed([]) if found is None else found

    def from_api(self, source: Any) -> Any:
        return super().from_api(source) or self._keyed([])

    def _from_terraform(self, value: Any, from_config: bool) -> Any:
        found = [] if value == [] else self._each(value, from_config)
        return UNKNOWN if found is None else self._keyed(found)

    def _from_api(self, value: Any) -> Any:
        return self._keyed([self.schema.from_api(item) for item in value])

    def _keyed(self, found: list[Values]) -> Any:
        keyed = Ordered() if self.ordered else Keyed()
        for item in found:
            if item[self.key] is UNKNOWN:
                return UNKNOWN
            name = str(item[self.key])
            while name in keyed:
                name += "+"
            keyed[name] = item
        return keyed


def one_value(name: str, field: Field) -> Block:
    """A block that only wraps one value, and that the API does not have: `weighted_routing_policy`."""
    return Block(
        name, "", Schema([field], lambda values: None if values[field.name] in (None, "") else values)
    )


def as_attributes(values: Values) -> Attributes:
    """Canonical values as a state would hold them, less the secrets and what is unknown."""
    attributes: Attributes = {}
    for name, value in values.items():
        if isinstance(value, Keyed):
            attributes[name] = [as_attributes(each) for each in value.values()]
        elif isinstance(value, dict):
            attributes[name] = [as_attributes(value)]
        elif isinstance(value, frozenset):
            attributes[name] = sorted(value)
        elif value is not UNKNOWN and not isinstance(value, Secret):
            attributes[name] = value
    return attributes
