"""Encodings and digests."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from decimal import Decimal
from urllib.parse import quote_plus

from auditor.hcl.functions.lifting import anything, lifted
from auditor.hcl.scalars import EvaluationError, to_string
from auditor.hcl.values import Value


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


def _jsondecode(text: str) -> object:
    try:
        return json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError:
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


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "base64decode": lifted(_base64decode, to_string),
    "base64encode": lifted(lambda text: _base64(text.encode()), to_string, lossless=True),
    "jsondecode": lifted(_jsondecode, to_string),
    "jsonencode": lifted(jsonencode, anything, lossless=True),
    "urlencode": lifted(quote_plus, to_string, lossless=True),
    **{name: _digest(name, bytes.hex) for name in ("md5", "sha1", "sha256", "sha512")},
    **{f"base64{name}": _digest(name, _base64) for name in ("sha256", "sha512")},
}
