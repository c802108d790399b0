"""The earlier home of what is now in `auditor.model.versions` and `Configuration.provider`."""

import os
from collections.abc import Sequence
from pathlib import Path

from auditor.model.versions import Version, VersionRange, from_constraints

__all__ = ["Version", "VersionRange", "from_constraints", "provider_version"]


def provider_version(folder: Path, constraints: Sequence[str] = ()) -> VersionRange:
    from auditor.hcl import provider, workdir

    return provider.provider_version(workdir.Workdir.of(folder, os.environ), constraints)
