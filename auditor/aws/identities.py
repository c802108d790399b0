"""Who makes a call: the caller, a profile or a role."""

import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from auditor.model.settings import Access

if TYPE_CHECKING:
    from auditor.aws.sessions import Session

ROLE_ARN = re.compile(r"arn:(?P<partition>aws[a-z-]*):iam::(?P<account>\d{12}):role/[!-~]+")


def describe(access: Access) -> str:
    if access.role:
        return f"role {access.role}"
    return f"profile {access.profile}" if access.profile else "the caller"


def role_account(access: Access) -> str | None:
    arn = ROLE_ARN.fullmatch(access.role or "")
    return arn["account"] if arn else None


class Identity:
    def __init__(self, access: Access, open_session: Callable[[], "Session"]) -> None:
        self.access = access
        self.account = role_account(access)
        """Known from the start for a role, and otherwise once STS has been asked."""
        self._open_session = open_session
        self._session: Session | None = None
        self._lock = threading.Lock()

    def session(self) -> "Session":
        with self._lock:
            self._session = self._session or self._open_session()
            return self._session

    def renew(self, expired: "Session") -> None:
        """Start afresh, which assumes the role or reads the credentials file again."""
        with self._lock:
            if self._session is expired:
                self._session = None
