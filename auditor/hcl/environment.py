"""Which environment variables may hold a credential. A stranger's configuration could have one printed."""

import re

_CREDENTIAL_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|PWD|CREDENTIAL|AUTH|PRIVATE|SESSION|HOOK|JWT|DSN|_PAT\b", re.IGNORECASE
)


def names_a_credential(name: str) -> bool:
    return _CREDENTIAL_NAME.search(name) is not None
