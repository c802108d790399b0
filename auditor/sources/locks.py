"""Reads what Terraform writes into a lock, whichever backend holds it."""

from datetime import UTC, datetime

import msgspec

from auditor.model.lock import Lock

_NO_APPLY = {"OperationTypePlan": "a plan", "OperationTypeRefresh": "a refresh"}
_LONGEST_NAME = 80


class _LockInfo(msgspec.Struct, rename="pascal"):
    operation: str = ""
    who: str = ""
    created: datetime | None = None


def read_lock(info: bytes | str, written: datetime | None) -> Lock:
    """`written` is when the lock's file was, for a lock that does not give its own time."""
    try:
        read = msgspec.json.decode(info, type=_LockInfo)
    except (ValueError, RecursionError):
        return Lock(since=written)
    since = read.created or written
    if since and since.tzinfo is None:
        since = since.replace(tzinfo=UTC)
    return Lock(read.who[:_LONGEST_NAME] or None, since, _NO_APPLY.get(read.operation))


def is_applying(lock: Lock | None) -> bool:
    return lock is not None and lock.may_be_applying(datetime.now(UTC))
