"""The version of the AWS provider, as a range."""

from auditor.model.versions import Version, VersionRange, from_constraints

__all__ = ["Version", "VersionRange", "from_constraints"]
