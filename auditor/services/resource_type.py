"""What tfaudit knows of one Terraform resource type."""

import enum
from collections.abc import Mapping
from typing import Any, ClassVar

from auditor.model.attributes import Attributes
from auditor.model.diff import Path, Values
from auditor.model.keys import Key
from auditor.model.presence import Reading
from auditor.model.unknown import UNKNOWN
from auditor.services.cloud import Cloud
from auditor.services.fetch_request import FetchRequest
from auditor.terraform.change import Change
from auditor.terraform.provider_version import VersionRange


class Holding(enum.Enum):
    """How a resource instance stands to an object."""

    OWNS = enum.auto()
    MAY_OWN = enum.auto()
    """Its state holds the object, but perhaps only as a mirror of what another resource wrote."""
    WATCHES = enum.auto()
    """It changes when the object does, and never removes it."""
    FORBIDS = enum.auto()
    """It has no such object, and an apply removes one that appears."""


class ResourceType:
    name: ClassVar[str]
    service: ClassVar[str]
    forces_replacement: ClassVar[tuple[str, ...]] = ()
    kept_when_unwritten: ClassVar[tuple[str, ...]] = ()
    """Those of `forces_replacement` that the provider computes when they are left out."""

    def objects(
        self, attributes: Attributes, cloud: Cloud, from_config: bool = False
    ) -> Mapping[Key, Values]:
        """The objects that these attributes describe; none if their identity is not known."""
        raise NotImplementedError

    def read(self, cloud: Cloud, key: Key) -> Reading[Values]:
        raise NotImplementedError

    def want(self, key: Key, attributes: Attributes, wants: FetchRequest) -> None:
        """Ask for what `read` needs."""
        raise NotImplementedError

    def want_identity(self, attributes: Attributes, wants: FetchRequest) -> None:
        """Ask for what `objects` needs."""

    def holding(self, attributes: Attributes, written: object, provider: VersionRange) -> Holding | None:
        """None if the instance holds nothing that is audited. `written` is its inline block, if any."""
        return Holding.OWNS

    def is_touched_by(self, change: Change) -> bool:
        """Whether a change bears on the objects that the resource holds."""
        return True

    def comparable(self, values: Values, provider: VersionRange) -> Values:
        """Erase what this provider's state cannot be trusted to hold."""
        return values

    def own_path(self, path: Path) -> Path:
        """A path in the canonical values, as this resource spells it."""
        return path

    def replaces(
        self, name: str, prior: Attributes, written: Mapping[str, Any], provider: VersionRange
    ) -> bool:
        """Whether a known value of one of `forces_replacement` differs, as the provider compares."""
        return _plain(prior.get(name)) != _plain(written.get(name)) and name in prior

    def planned(
        self, name: str, prior: Attributes | None, written: Mapping[str, Any], state_format: int
    ) -> Any:
        """What a plan knows of a computed attribute of an instance that is yet to be created."""
        return UNKNOWN

    def defaults(self, provider: VersionRange) -> Attributes:
        """What the provider assumes for arguments that are left out, where that steers an apply."""
        return {}


def _plain(value: object) -> object:
    if isinstance(value, list):
        return sorted(map(str, value)) or ""
    return (
        "" if value in (None, False, "false", 0, "0") else str(value).lower() if value is True else str(value)
    )
