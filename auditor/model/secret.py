"""A value that can be compared and never shown."""

import hmac
import os
import re
from functools import cache

_DIGEST = re.compile(r"hmac-sha256:([0-9a-f]{32}):[0-9a-f]{64}")
HIDDEN = "(secret)"
ANOTHER_SECRET = "(another secret)"


@cache
def _this_runs_salt() -> str:
    return os.urandom(16).hex()


def digest(value: str, salt: str | None = None) -> str:
    """What is kept in place of a secret that AWS returns."""
    salt = salt or _this_runs_salt()
    mac = hmac.digest(bytes.fromhex(salt), value.encode(errors="surrogatepass"), "sha256")
    return f"hmac-sha256:{salt}:{mac.hex()}"


class Secret:
    """Holds a plain value from Terraform or a digest from AWS, and compares either with either."""

    __slots__ = ("_value",)

    def __init__(self, value: str) -> None:
        self._value = value

    def _salted_like(self, other: "Secret") -> str:
        theirs = _DIGEST.fullmatch(other._value)
        return (
            digest(self._value, theirs[1]) if theirs and not _DIGEST.fullmatch(self._value) else self._value
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and self._salted_like(other) == other._salted_like(self)

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return HIDDEN
