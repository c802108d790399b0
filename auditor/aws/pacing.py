"""Keep calls just below AWS's rate limits, and further below while someone else is using them."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple


class Limit(NamedTuple):
    burst: float
    rate: float
    """Calls a second."""


# AWS publishes no read rate for CloudFront, so its limit is an assumption.
RATES = {
    "route53": Limit(50, 10),
    "acm": Limit(10, 10),
    "cloudfront": Limit(10, 10),
    "cloudtrail": Limit(2, 2),
}
_AMPLE = Limit(500, 500)

# Calls do not arrive as evenly as they leave.
_BURST_MARGIN = 0.9
_RATE_MARGIN = 0.96

_CUT = 0.7
_SLOWEST_SHARE = 0.2
_RECOVERY_SHARE = 0.01


def budget_name(service: str, operation: str) -> str:
    """Operations with the same budget draw on one limit, in each account and region."""
    return f"{service}:{operation}" if service == "acm" else service


def safe_limit(service: str) -> Limit:
    limit = RATES.get(service, _AMPLE)
    return Limit(limit.burst * _BURST_MARGIN, limit.rate * _RATE_MARGIN)


class Pacer:
    """A token bucket whose rate is cut by throttling and climbs back with each answer."""

    def __init__(self, limit: Limit, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit = limit
        self._clock = clock
        self._lock = threading.Lock()
        self._rate = limit.rate
        self._tokens = limit.burst
        self._filled_at = clock()
        self._cut_at = float("-inf")

    def reserve(self) -> float:
        """Take a turn, and return the seconds to wait for it."""
        with self._lock:
            self._fill()
            self._tokens -= 1
            return max(0.0, -self._tokens / self._rate)

    def answered(self) -> None:
        with self._lock:
            self._fill()
            self._rate = min(self._limit.rate, self._rate + self._limit.rate * _RECOVERY_SHARE)

    def throttled(self, reserved_at: float) -> None:
        with self._lock:
            # Turns taken at the old rate say nothing about the new one.
            if reserved_at < self._cut_at:
                return
            self._fill()
            self._rate = max(self._limit.rate * _SLOWEST_SHARE, self._rate * _CUT)
            self._tokens = min(self._tokens, 0.0)
            self._cut_at = self._filled_at

    def _fill(self) -> None:
        now = self._clock()
        capacity = self._limit.burst if self._rate == self._limit.rate else 1.0
        self._tokens = min(capacity, self._tokens + (now - self._filled_at) * self._rate)
        self._filled_at = now
