"""Functions of time and of chance."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from auditor.hcl.functions.lifting import lifted
from auditor.hcl.marks import Impure, settled
from auditor.hcl.scalars import EvaluationError, to_string
from auditor.hcl.values import Value, marks_of
from auditor.model.unknown import UNKNOWN

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)", re.ASCII)
_LAYOUT_PART = re.compile(r"''|'(?:[^']|'')*+'|'|([A-Za-z])\1*")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "\N{MICRO SIGN}s": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_DURATION_TERM = re.compile(rf"([0-9]+\.?[0-9]*|\.[0-9]+)({'|'.join(_SECONDS)})")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def _impure(name: str) -> Callable[..., Value]:
    return lambda *arguments: Value(UNKNOWN, settled(marks_of(arguments)) | {Impure(name)})


def _parse(text: str) -> datetime:
    if not _RFC_3339.fullmatch(text):
        raise EvaluationError
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise EvaluationError from None


def _offset(time: datetime, separator: str) -> str:
    return f"{time:%z}"[:3] + separator + f"{time:%z}"[3:]


def _field(letters: str, time: datetime) -> str:
    """What one run of a letter stands for. The names are English whatever the locale."""
    month, weekday = _MONTHS[time.month - 1], _WEEKDAYS[time.weekday()]
    numbers = {
        "M": time.month,
        "D": time.day,
        "h": time.hour,
        "H": time.hour % 12 or 12,
        "m": time.minute,
        "s": time.second,
    }
    if letters[0] in numbers and len(letters) <= 2:
        return str(numbers[letters[0]]).zfill(len(letters))
    words = {
        "YYYY": f"{time.year:04}",
        "YY": f"{time.year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": weekday,
        "EEE": weekday[:3],
        "AA": "AM" if time.hour < 12 else "PM",
        "aa": "am" if time.hour < 12 else "pm",
        "ZZZZZ": _offset(time, ":"),
        "ZZZZ": _offset(time, ""),
        "ZZZ": _offset(time, "") if time.utcoffset() else "UTC",
        "Z": _offset(time, ":") if time.utcoffset() else "Z",
    }
    if letters not in words:
        raise EvaluationError
    return words[letters]


def _format(layout: str, text: str) -> str:
    time = _parse(text)

    def substitute(match: re.Match[str]) -> str:
        if match[0] == "'":
            raise EvaluationError
        if match[0].startswith("'"):
            return match[0][1:-1].replace("''", "'") or "'"
        return _field(match[0], time)

    return _LAYOUT_PART.sub(substitute, layout)


_format_values = lifted(_format, to_string, to_string)


def _formatdate(layout: Value, time: Value) -> Value:
    """No plan knows `timestamp()`. Of `plantimestamp()`, two runs can share the date and the hour."""
    result = _format_values(layout, time)
    if isinstance(layout.data, str) and re.search("[ms]", re.sub("'[^']*'", "", layout.data)):
        return result.marked(settled(time.marks))
    return result.marked(time.marks & {Impure("timestamp")})


def _timeadd(text: str, duration: str) -> str:
    unsigned = duration[1:] if duration.startswith(("-", "+")) else duration
    terms = _DURATION_TERM.findall(unsigned)
    if unsigned != "0" and (not terms or "".join(map("".join, terms)) != unsigned):
        raise EvaluationError
    length = timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in terms))
    time = _parse(text) + (-length if duration.startswith("-") else length)
    return time.isoformat(timespec="seconds").replace("+00:00", "Z")


def _timecmp(first: str, second: str) -> int:
    one, other = _parse(first), _parse(second)
    return (one > other) - (one < other)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _impure(name) for name in ("bcrypt", "plantimestamp", "timestamp", "uuid")},
    "formatdate": _formatdate,
    "timeadd": lifted(_timeadd, to_string, to_string, lossless=True),
    "timecmp": lifted(_timecmp, to_string, to_string),
}
