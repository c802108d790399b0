"""One spelling for each record value, so that only what DNS would answer is compared."""

import ipaddress
import re

from auditor.model.names import canonical_name

QUOTED_TYPES = frozenset({"TXT", "SPF"})
NAME_TYPES = frozenset({"CNAME", "NS", "PTR", "MX", "SRV", "SOA"})
_CASELESS_TYPES = frozenset({"DS", "SSHFP", "TLSA"})
_NAME_POSITION = {"HTTPS": 1, "SVCB": 1, "NAPTR": 5}
_WORD = re.compile(r'(?:"(?:[^"\\]|\\.)*"|\S)+', re.DOTALL)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"|((?:[^\s"\\]|\\.)+)', re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)


def canonical_value(record_type: str, value: str) -> str:
    """`value` is in the API's spelling."""
    if record_type in QUOTED_TYPES:
        return b"".join(character_strings(value)).decode(errors="backslashreplace")
    if record_type in NAME_TYPES:
        return " ".join(canonical_name(word) or "." for word in value.split())
    if record_type == "AAAA":
        return canonical_address(value)
    if record_type in _CASELESS_TYPES:
        return " ".join(value.lower().split())
    if record_type == "CAA" and len(words := value.split(maxsplit=2)) == 3:
        return " ".join((words[0], words[1].lower(), words[2].strip()))
    if record_type in _NAME_POSITION:
        return _with_canonical_name(value, _NAME_POSITION[record_type])
    return value.strip()


def _with_canonical_name(value: str, position: int) -> str:
    words = _WORD.findall(value)
    if len(words) > position:
        words[position] = canonical_name(words[position]) or "."
    return " ".join(words)


def as_sent(record_type: str, value: str) -> str:
    """A value of `aws_route53_record` in the API's spelling: the provider adds one pair of quotes."""
    return f'"{value}"' if record_type in QUOTED_TYPES else value


def character_strings(value: str) -> list[bytes]:
    """The strings that a TXT value is split into, unescaped."""
    strings = (quoted or bare for quoted, bare in _STRING.findall(value))
    return [_ESCAPE.sub(_unescaped, string.encode(errors="replace")) for string in strings]


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if len(escape[1]) == 3 else escape[1]


def canonical_address(address: str) -> str:
    try:
        return str(ipaddress.ip_address(address.strip()))
    except ValueError:
        return address
