"""What a check is, and what it is given."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from auditor.inventory.claims import Claim
from auditor.inventory.fetch import Need
from auditor.inventory.inventory import Inventory
from auditor.inventory.stack import Stack
from auditor.model.diff import Path
from auditor.model.finding import Finding, Outcome
from auditor.model.keys import Key, arn_region, zone_id_of
from auditor.predict.predictions import Predictions


@dataclass(frozen=True, kw_only=True)
class Resource:
    """An object that a state claims, for checks of your own. Secrets in it compare, and do not print."""

    state: str
    address: str
    type: str
    object: str
    values: Mapping[str, Any]
    """As the state has it, in canonical form."""
    live: Mapping[str, Any] | None
    """As AWS has it; None if it is gone or could not be read."""


@dataclass(frozen=True)
class Evidence:
    inventory: Inventory
    predictions: Predictions

    @property
    def now(self) -> datetime:
        """When AWS was read."""
        return self.inventory.cloud.live.now

    def resources(self, type: str | None = None) -> Iterator[Resource]:
        for claim in self.inventory.selected:
            if type in (None, claim.kind.name):
                live = self.inventory.live(claim)
                yield Resource(
                    state=claim.stack.name,
                    address=claim.instance.address,
                    type=claim.kind.name,
                    object=str(claim.key),
                    values=claim.values,
                    live=live if isinstance(live, dict) else None,
                )

    def on(self, claim: Claim, finding: Finding, path: Path = ()) -> Finding:
        return self.at(claim.stack, claim.instance.address, claim.key, finding, path)

    def at(self, stack: Stack, address: str, key: Key | None, finding: Finding, path: Path = ()) -> Finding:
        """Say where a finding is: its state, resource, line, object, zone and account."""
        zone = self.inventory.zone_of(key)
        return replace(
            finding,
            state=stack.name,
            address=address,
            location=finding.location or stack.location(address, path),
            object=str(key) if key else None,
            service=key.service if key else finding.service,
            account=self.inventory.account_of(key) if key else None,
            region=arn_region(str(key)) or None,
            zone=zone.name if zone else None,
            zone_id=zone_id_of(key),
        )


@dataclass(frozen=True, kw_only=True)
class Check:
    slug: str
    summary: str
    """One line, for `tfaudit checks`."""
    explanation: str
    """What it finds, why that matters and what to do, for `tfaudit explain`."""
    outcome: Outcome
    run: Callable[[Evidence], Iterable[Finding]]
    needs: tuple[Need, ...] = (Need.OWNED,)

    @property
    def is_built_in(self) -> bool:
        return str(getattr(self.run, "__module__", "")).startswith(f"{__package__}.")

    @property
    def text(self) -> str:
        return f"{self.summary}\n\n{inspect.cleandoc(self.explanation)}"
