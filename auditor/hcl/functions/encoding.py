"""Encodings and digests."""

import base64
import csv
import hashlib
import io
import json
import re
import uuid
from collections.abc import Callable
from decimal import Decimal
from urllib.parse import quote_plus, unquote_plus

from auditor.hcl.functions.lifting import anything, decoding, lifted
from auditor.hcl.json_parser import key_lines
from auditor.hcl.scalars import EvaluationError, UnsupportedError, to_string
from auditor.hcl.values import TypedList, Value, from_plain
from auditor.model.finding import Location

_ENCODINGS = {"UTF-8", "UTF-16LE", "UTF-16BE", "ISO-8859-1", "WINDOWS-1252"}
_UUID_NAMESPACES = {
    "dns": uuid.NAMESPACE_DNS,
    "url": uuid.NAMESPACE_URL,
    "oid": uuid.NAMESPACE_OID,
    "x500": uuid.NAMESPACE_X500,
}


def jsonencode(data: object) -> str:
    """As Go writes it: compact, sorted, and safe inside HTML."""
    if isinstance(data, dict):
        return "{" + ",".join([f"{jsonencode(key)}:{jsonencode(data[key])}" for key in sorted(data)]) + "}"
    if isinstance(data, list):
        return "[" + ",".join([jsonencode(element) for element in data]) + "]"
    if isinstance(data, str):
        text = json.dumps(data, ensure_ascii=False)
        return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)
    return "null" if data is None else to_string(data)


def _jsondecode(text: str, file: str | None) -> Value:
    try:
        # Pairs, so that each key of the text, repeated or not, takes its turn in `lines`.
        document = json.loads(text, object_pairs_hook=tuple, parse_float=Decimal)
    except json.JSONDecodeError:
        raise EvaluationError from None
    lines = key_lines(text)

    def build(data: object, line: int) -> Value:
        if isinstance(data, tuple):
            members = {key: build(member, next(lines)) for key, member in data}
            return Value(members)
        if isinstance(data, list):
            return Value([build(member, line) for member in data])
        return Value(from_plain(data).data, place=Location(file, line) if file else None)

    return build(document, 1)


def _csvdecode(text: str, file: str | None) -> Value:
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader if row]
    except csv.Error:
        raise EvaluationError from None
    if not rows:
        raise EvaluationError
    (_, header), *rows = rows
    if len(set(header)) < len(header) or any(len(row) != len(header) for _, row in rows):
        raise EvaluationError
    records = TypedList()
    for line, row in rows:
        place = Location(file, line) if file else None
        cells = [Value(cell.replace("\r\n", "\n"), place=place) for cell in row]
        records.append(Value(dict(zip(header, cells, strict=True)), place=place))
    return Value(records)


def _codec(name: str) -> str:
    """The name of a character encoding on which Python and Go agree."""
    if name.upper() not in _ENCODINGS:
        raise UnsupportedError
    return name


def _textencodebase64(text: str, encoding: str) -> str:
    try:
        return _base64(text.encode(_codec(encoding)))
    except UnicodeError:
        raise EvaluationError from None


def _textdecodebase64(text: str, encoding: str) -> str:
    return base64.b64decode(text, validate=True).decode(_codec(encoding))


def _uuidv5(namespace: str, name: str) -> str:
    try:
        return str(uuid.uuid5(_UUID_NAMESPACES.get(namespace) or uuid.UUID(namespace), name))
    except ValueError:
        raise EvaluationError from None


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _base64decode(text: str) -> str:
    try:
        return base64.b64decode(re.sub("[\r\n]", "", text), validate=True).decode()
    except ValueError:
        raise EvaluationError from None


def _digest(algorithm: str, encode: Callable[[bytes], str]) -> Callable[..., Value]:
    def digest(text: str) -> str:
        return encode(hashlib.new(algorithm, text.encode(), usedforsecurity=False).digest())

    return lifted(digest, to_string, lossless=True)


DIGESTS: dict[str, tuple[str, Callable[[bytes], str]]] = {
    **{name: (name, bytes.hex) for name in ("md5", "sha1", "sha256", "sha512")},
    **{f"base64{name}": (name, _base64) for name in ("sha256", "sha512")},
}
"""The algorithm and the spelling of each function that hashes."""

FUNCTIONS: dict[str, Callable[..., Value]] = {
    "base64decode": lifted(_base64decode, to_string),
    "base64encode": lifted(lambda text: _base64(text.encode()), to_string, lossless=True),
    "csvdecode": decoding(_csvdecode),
    "jsondecode": decoding(_jsondecode),
    "jsonencode": lifted(jsonencode, anything, lossless=True),
    "textdecodebase64": lifted(_textdecodebase64, to_string, to_string),
    "textencodebase64": lifted(_textencodebase64, to_string, to_string, lossless=True),
    "urldecode": lifted(unquote_plus, to_string),
    "urlencode": lifted(quote_plus, to_string, lossless=True),
    "uuidv5": lifted(_uuidv5, to_string, to_string, lossless=True),
    **{name: _digest(*digest) for name, digest in DIGESTS.items()},
}
