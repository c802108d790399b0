"""Finds the one JSON document in output that a wrapper, such as Terragrunt, has logged around."""

import json
import re
from collections.abc import Iterator

import msgspec

from auditor.model.errors import InputError

# An object at the start of a line, maybe after colour codes. Indented objects are parts of a document.
_OPENING = re.compile(rb'(?:\A\s*|[\r\n])(?:\x1b\[[0-9;]*m)*(\{)\s*(?:["}]|\Z)')
_LOG_KEYS = ({"level", "msg"}, {"@level", "@message"})
_MAX_LOG_RECORD = 1024**2
_MORE_JSON = re.compile(rb'\s*[}\],]|[ \t]*"')
_UNFINISHED_TOKEN = re.compile(r'(?:"(?:[^"\\]|\\.?)*+|[\w.+\\-]*+)\s*\Z')
# The standard parser says where a document ends. It need not build anything for that.
_SKIMMER = json.JSONDecoder(object_pairs_hook=lambda _: None, parse_int=str)


def line_at(text: bytes, offset: int) -> int:
    return text.count(b"\n", 0, offset) + 1


def find_json(text: bytes, name: str, what: str) -> memoryview:
    if not text or text.isspace():
        raise InputError(name, "is empty", f"Check that the command that should write the {what} succeeded.")
    documents = _documents(text, name)
    document = next(documents, None)
    if document is None:
        return _whole(text, name, what)
    if next(documents, None) is not None:
        raise InputError(name, "holds more than one JSON document", f"Save each {what} to a file of its own.")
    return document


def _whole(text: bytes, name: str, what: str) -> memoryview:
    """JSON that is no object is left for the caller to judge."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError:
        raise InputError(name, "is not JSON", f"Check that this is the {what} you meant.") from None
    return memoryview(text)


def _documents(text: bytes, name: str) -> Iterator[memoryview]:
    characters, end = text.decode("latin-1"), 0  # one character for each byte
    while opening := _OPENING.search(memoryview(text)[end:]):
        start = end + opening.start(1)
        end = _end_of_object(characters, start, text, name)
        if more := _MORE_JSON.match(text, end):
            raise _damaged(text, more.end(), name)
        if not _is_log_record(found := memoryview(text)[start:end]):
            yield found


def _end_of_object(characters: str, start: int, text: bytes, name: str) -> int:
    try:
        return _SKIMMER.raw_decode(characters, start)[1]
    except json.JSONDecodeError as error:
        if _UNFINISHED_TOKEN.match(characters, error.pos):
            raise InputError(
                name, "is cut off", "Save or download it again, and check for a full disk."
            ) from None
        raise _damaged(text, error.pos, name) from None


def _is_log_record(document: memoryview) -> bool:
    if len(document) > _MAX_LOG_RECORD:
        return False
    keys = msgspec.json.decode(document, type=dict[str, msgspec.Raw]).keys()
    return any(keys >= log_keys for log_keys in _LOG_KEYS)


def _damaged(text: bytes, offset: int, name: str) -> InputError:
    return InputError(
        name,
        f"is not valid JSON (line {line_at(text, offset)})",
        "Undo any edit there, or save it again without the terminal's line breaks and messages.",
    )
