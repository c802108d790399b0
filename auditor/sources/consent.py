"""What a backend block may have followed. It can come from a stranger's pull request."""

import os
from urllib.parse import urlsplit

from auditor.model.patterns import matches
from auditor.model.settings import Access, Settings


class Consent:
    """The hosts, roles and profiles that the user has named, in the settings or the environment."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._trusted = settings.trusted_backends
        sources = (source.access for source in settings.states)
        self._named = [access for access in (*settings.accounts, *sources) if access]

    def allows_host(self, host: str) -> bool:
        """`host` has its port, if the address has one."""
        host = host.lower().removesuffix(":443")
        return any(matches(pattern.lower().removesuffix(":443"), host) for pattern in self._trusted.hosts)

    def allows_address(self, url: str) -> bool:
        """Whether an http backend's address is on a host that was named."""
        server = server_of(url)
        if server is None:
            return False
        return server == server_of(os.environ.get("TF_HTTP_ADDRESS", "")) or self.allows_host(server[1])

    def role(self, wanted: Access) -> Access | None:
        """How to assume a role, if that is allowed: as the settings do, where they name it."""
        for access in self._named:
            if access.role == wanted.role:
                return access
        if any(matches(pattern, wanted.role) for pattern in self._trusted.roles):
            return wanted
        return None

    def allows_profile(self, profile: str) -> bool:
        named = (
            self._settings.profile,
            os.environ.get("AWS_PROFILE"),
            *(each.profile for each in self._named),
        )
        return profile in named or any(matches(pattern, profile) for pattern in self._trusted.profiles)


def server_of(url: str) -> tuple[str, str] | None:
    """An address's scheme, and its host with any port. None if parsers could disagree on them."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if not parts.netloc or "\\" in parts.netloc:
        return None
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()
