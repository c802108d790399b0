"""Fail calls at once while what they need is known to be down."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from auditor.aws.errors import AwsError

PAUSE_SECONDS = 60.0


class Breaker:
    """Opens when `patience` calls have failed for good and nothing was answered since the first began."""

    def __init__(self, patience: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._patience = patience
        self._clock = clock
        self._lock = threading.Lock()
        self._answered_at = float("-inf")
        self._failures = 0
        self._error: AwsError | None = None
        self._open_until = float("-inf")

    def error(self) -> AwsError | None:
        """A copy of the failure that opened it, while it is open."""
        with self._lock:
            return replace(self._error) if self._error and self._clock() < self._open_until else None

    def answered(self) -> None:
        with self._lock:
            self._answered_at = self._clock()
            self._failures = 0
            self._error = None

    def failed(self, error: AwsError, began_at: float) -> None:
        with self._lock:
            if began_at < self._answered_at:
                return
            self._failures += 1
            if self._failures >= self._patience:
                self._error = error
                self._open_until = self._clock() + PAUSE_SECONDS
