"""What the simulator foresees."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from auditor.model.diff import Values
from auditor.model.finding import Owner
from auditor.model.keys import Key
from auditor.predict.scenario import Apply, Scenario
from auditor.services.acm.certificate import Certificate
from auditor.services.simulated import JournalEntry, Refusal
from auditor.terraform.change import Change


@dataclass(eq=False, kw_only=True)
class Harm:
    key: Key
    apply: Apply
    change: Change
    """The one that does it."""
    conditions: tuple[str, ...] = ()
    """Clauses that follow "if"; none if it is certain."""
    race: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        return type(self), self.key


@dataclass(eq=False, kw_only=True)
class Loss(Harm):
    """An object that is there before the apply and gone after it, though it is wanted."""

    was: Values
    events: Sequence[JournalEntry]
    owners: Sequence[Owner]
    certificates: Sequence[Certificate]
    """With neither owners nor certificates, it is someone else's that the apply sweeps along."""
    stopped_by: Change | None = None
    """The failure that keeps it from being created again."""


@dataclass(eq=False, kw_only=True)
class Overwrite(Harm):
    """A create that replaces a value which no state claims."""

    was: Values
    becomes: Values


@dataclass(eq=False, kw_only=True)
class Gap(Harm):
    """A record that is destroyed and then created again."""


@dataclass(eq=False, kw_only=True)
class Failure(Harm):
    refusal: Refusal
    destroying: bool
    left_deleted: Sequence[Key] = ()
    """What has been destroyed by then, and was to be created again."""
    skipped: Sequence[str] = ()

    @property
    def identity(self) -> tuple[object, ...]:
        return type(self), self.key, self.change.address


@dataclass(eq=False)
class Forecast:
    scenario: Scenario
    harms: list[Harm] = field(default_factory=list)
    safe_order: Sequence[str] = ()
    """For several plans of which only some orders do harm: one that does none."""
    undecided: set[Change] = field(default_factory=set)
    """Changes that may or may not succeed, since something that they meet could not be read."""
