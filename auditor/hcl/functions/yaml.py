"""`yamldecode` and `yamlencode`. PyYAML reads the syntax; what a scalar means is as in Terraform."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

import yaml

from auditor.hcl.functions.lifting import anything, decoding, lifted
from auditor.hcl.limits import MAX_NESTING, LimitError
from auditor.hcl.scalars import EvaluationError, UnsupportedError, to_number, to_string
from auditor.hcl.values import Value
from auditor.model.finding import Location

_TAG = "tag:yaml.org,2002:"
_WORDS: dict[str, bool | None] = {
    spelling: meaning
    for meaning, words in ((True, "y yes true on"), (False, "n no false off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
} | {"": None}
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"[-+]?0(x[0-9a-fA-F]+|o[0-7]+)")
_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d?-\d\d?[Tt ]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)?", re.ASCII)
_PLAIN_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[-+](?!00:00)\d\d:\d\d)", re.ASCII)
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF|nan|NaN|NAN)")


class _Decoder:
    """Builds values from the parser's events. PyYAML's own composer has no limit on depth."""

    def __init__(self, text: str, file: str | None) -> None:
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._file = file
        self._anchors: dict[str, Value] = {}

    def document(self) -> Value:
        next(self._events)
        if not isinstance(next(self._events), yaml.DocumentStartEvent):
            raise EvaluationError
        value = self._node(next(self._events), 0)
        next(self._events)
        if not isinstance(next(self._events), yaml.StreamEndEvent):
            raise EvaluationError
        return value

    def _node(self, event: Any, depth: int) -> Value:
        if depth > MAX_NESTING:
            raise LimitError("builds a value that nests too deeply")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise EvaluationError
            return self._anchors[str(event.anchor)]
        data: object
        if isinstance(event, yaml.ScalarEvent):
            data = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            data = self._children(event, "seq", depth)
        else:
            data = _mapping(self._children(event, "map", depth))
        place = Location(self._file, event.start_mark.line + 1) if self._file else None
        value = Value(data, place=place)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _children(self, start: Any, kind: str, depth: int) -> list[Value]:
        if start.tag not in (None, _TAG + kind):
            raise EvaluationError
        children = []
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(self._node(event, depth + 1))
        return children


def _mapping(children: list[Value]) -> dict[str, Value]:
    """Later keys win, even those that `<<` merges in."""
    members: dict[str, Value] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key.data != "<<":
            members[to_string(key.data)] = value
        elif isinstance(value.data, dict):
            members.update(value.data)
        else:
            raise UnsupportedError  # Whether a list of mappings merges depends on Terraform's version.
    return members


def _scalar(event: yaml.ScalarEvent) -> object:
    text = event.value
    if event.tag == _TAG + "str" or (event.tag is None and event.style):
        return text
    if event.tag is not None:
        raise UnsupportedError
    if text in _WORDS:
        return _WORDS[text]
    if _DECIMAL.fullmatch(text):
        return to_number(text)
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    day = _DATE.fullmatch(text)
    if day:
        return f"{date(*map(int, day.groups()))}T00:00:00Z"
    if _NOT_FINITE.fullmatch(text) or (_TIME.fullmatch(text) and not _PLAIN_TIME.fullmatch(text)):
        raise UnsupportedError
    return text


def _yamldecode(text: str, file: str | None) -> Value:
    try:
        return _Decoder(text, file).document()
    except yaml.YAMLError:
        raise EvaluationError from None


def _node(data: object) -> yaml.Node:
    if isinstance(data, dict):
        return yaml.MappingNode(
            _TAG + "map", [(_node(key), _node(data[key])) for key in sorted(data)], flow_style=False
        )
    if isinstance(data, list):
        return yaml.SequenceNode(_TAG + "seq", list(map(_node, data)), flow_style=False)
    if isinstance(data, str):
        return yaml.ScalarNode(_TAG + "str", data, style="|" if "\n" in data else '"')
    if data is None:
        return yaml.ScalarNode(_TAG + "null", "null")
    kind = {bool: "bool", int: "int", Decimal: "float"}[type(data)]
    return yaml.ScalarNode(_TAG + kind, to_string(data))


def _yamlencode(data: object) -> str:
    """Terraform's emitter is a port of libyaml's, which PyYAML wraps."""
    text: str = yaml.serialize(_node(data), Dumper=yaml.CSafeDumper, allow_unicode=True)
    if isinstance(data, list | dict | str):
        return text
    return text.removesuffix("...\n") + "...\n"


FUNCTIONS = {"yamldecode": decoding(_yamldecode), "yamlencode": lifted(_yamlencode, anything, lossless=True)}
