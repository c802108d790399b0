"""The snapshot file: what AWS said, with the difference between absent and unread kept."""

from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from auditor.aws.live import Fact, Snapshot
from auditor.model.errors import InputError
from auditor.model.presence import ABSENT, Reading, Unread
from auditor.model.report import Problem
from auditor.model.text import load_json

SNAPSHOT_VERSION = 1
_WHAT = "a tfaudit snapshot"


class _Entry(Struct, omit_defaults=True):
    fact: tuple[str, ...]
    status: Literal["present", "absent", "unread"] = "present"
    value: dict[str, Any] | list[Any] | None = None
    problem: Problem | None = None


class _Header(Struct):
    tfaudit_snapshot: int | None = None


class _File(Struct):
    tfaudit_snapshot: int
    taken: datetime
    accounts: dict[str, str]
    problems: tuple[Problem, ...]
    facts: list[_Entry]


def snapshot_text(snapshot: Snapshot) -> str:
    entries = [_entry(fact, snapshot.facts[fact]) for fact in sorted(snapshot.facts)]
    saved = _File(SNAPSHOT_VERSION, snapshot.taken, snapshot.accounts, snapshot.problems, entries)
    return msgspec.json.encode(saved).decode() + "\n"


def read_snapshot(raw: bytes, name: str) -> Snapshot:
    version = load_json(raw, name, _Header, _WHAT).tfaudit_snapshot
    if version is None:
        raise InputError(name, f"this is not {_WHAT}", "Make one with `tfaudit scan --save-snapshot FILE`.")
    if version != SNAPSHOT_VERSION:
        cause = f"it is a snapshot of format {version}, and this tfaudit reads format {SNAPSHOT_VERSION}"
        raise InputError(name, cause, "Upgrade tfaudit.")
    saved = load_json(raw, name, _File, _WHAT)
    facts = {entry.fact: _reading(entry) for entry in saved.facts if entry.fact}
    return Snapshot(
        saved.taken.replace(tzinfo=saved.taken.tzinfo or UTC), saved.accounts, saved.problems, facts
    )


def _entry(fact: Fact, reading: Reading[Any]) -> _Entry:
    if isinstance(reading, Unread):
        return _Entry(fact, "unread", problem=reading.problem)
    return _Entry(fact, "absent") if reading is ABSENT else _Entry(fact, value=reading)


def _reading(entry: _Entry) -> Reading[Any]:
    if entry.status == "absent":
        return ABSENT
    return Unread(entry.problem) if entry.status == "unread" or entry.value is None else entry.value
