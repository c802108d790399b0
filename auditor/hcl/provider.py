"""Which version of the AWS provider a folder uses, as closely as its files tell."""

import re
from collections.abc import Sequence

from auditor.hcl.workdir import Workdir
from auditor.model.errors import InputError
from auditor.model.versions import VersionRange, from_constraints, spanning

_LOCK_FILE = ".terraform.lock.hcl"
_PLUGIN = re.compile(r"(?:terraform-provider-aws_v)?(\d{1,9}\.\d{1,9}\.\d{1,9})")
# A file up to Terraform 0.12, and since then a folder named for the version.
_PLUGIN_PLACES = (
    "plugins/*/terraform-provider-*",
    "plugins/*/hashicorp/aws/*",
    "providers/*/hashicorp/aws/*",
)


def provider_version(workdir: Workdir, constraints: Sequence[str] = ()) -> VersionRange:
    """From the lock file, else from the installed plugin's name, else from the constraints."""
    return _from_lock_file(workdir) or _from_plugins(workdir) or from_constraints(constraints)


def _from_lock_file(workdir: Workdir) -> VersionRange | None:
    try:
        path = workdir.files(workdir.folder).get(_LOCK_FILE)
        blocks = workdir.body(path).nested("provider", 1) if path else []
    except InputError:
        return None
    versions = [block.text("version") or "" for block in blocks if block.labels[0].endswith("/hashicorp/aws")]
    return spanning(versions, "the lock file")


def _from_plugins(workdir: Workdir) -> VersionRange | None:
    """An upgrade leaves the old plugin beside the new one, and nothing says which is in use."""
    names = [path.name for place in _PLUGIN_PLACES for path in workdir.data_folder.glob(place)]
    matches = filter(None, map(_PLUGIN.match, names))
    return spanning([match[1] for match in matches], "the installed plugin")
