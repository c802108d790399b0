"""Tries patches, and keeps those after which a finding is gone and nothing is worse."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from auditor.checks.base import Evidence
from auditor.fix.diff import unified_diff
from auditor.fix.patch import Patch
from auditor.fix.proposals import Proposer
from auditor.fix.sources import Sources
from auditor.fix.verification import Audit, Identity, objection_to
from auditor.model.attributes import blocks, text
from auditor.terraform.address import quoted

# A patch can open the way for another, as a moved zone does for its records.
_ROUNDS = 5


@dataclass
class Repair:
    sources: Sources
    audit: Audit
    """Of the configuration with every kept patch."""
    patches: list[Patch] = field(default_factory=list)
    obstacles: dict[Identity, list[str]] = field(default_factory=dict)


def repair(
    start: Audit, wanted: Collection[Identity], addresses: Sequence[str], audit: Callable[[Sources], Audit]
) -> Repair:
    """End as many of the wanted findings as can be shown to end."""
    result = Repair(Sources(), start)
    refused: set[str] = set()
    for _ in range(_ROUNDS):
        proposer = Proposer(result.audit.evidence, result.sources, addresses)
        candidates = _candidates(result, proposer, wanted, refused)
        if not candidates:
            break
        trial = _Round(result.sources, result.audit, candidates, audit)
        trial.keep_what_works(list(candidates))
        for patch, objection in trial.objections.items():
            refused.add(patch.summary)
            for identity in candidates[patch]:
                result.obstacles[identity].append(
                    f"tfaudit tried a patch that {patch.summary}, and {objection}"
                )
        result.patches += trial.kept
        result.sources, result.audit = trial.sources_with([]), trial.audit
    return result


def _candidates(
    result: Repair, proposer: Proposer, wanted: Collection[Identity], refused: set[str]
) -> dict[Patch, list[Identity]]:
    """The next patch to try for each open finding, with the findings that it is for."""
    candidates: dict[Patch, list[Identity]] = {}
    for identity, finding in result.audit.findings.items():
        if identity not in wanted:
            continue
        proposal = proposer.propose(finding)
        result.obstacles.setdefault(identity, list(proposal.obstacles))
        untried = [patch for patch in proposal.patches if patch.summary not in refused]
        if untried:
            candidates.setdefault(untried[0], []).append(identity)
    return candidates


class _Round:
    """Patches that were all written against the same text."""

    def __init__(
        self,
        sources: Sources,
        start: Audit,
        candidates: Mapping[Patch, Sequence[Identity]],
        audit: Callable[[Sources], Audit],
    ) -> None:
        self._sources = sources
        self._candidates = candidates
        self._run_audit = audit
        self.audit = start
        self.kept: list[Patch] = []
        self.objections: dict[Patch, str] = {}

    def sources_with(self, patches: Sequence[Patch]) -> Sources:
        return self._sources.with_edits(edit for patch in (*self.kept, *patches) for edit in patch.edits)

    def keep_what_works(self, patches: Sequence[Patch]) -> None:
        """Try them all in one audit. If that fails, try each half, down to the patch at fault."""
        batch: list[Patch] = []
        for patch in patches:
            # One that conflicts is written again in the next round, against the new text.
            if self._is_open(patch, self.audit) and not patch.conflicts_with((*self.kept, *batch)):
                batch.append(patch)
        if not batch:
            return
        objection = self._try(batch)
        if objection is None:
            self.kept += batch
        elif len(batch) == 1:
            self.objections[batch[0]] = objection
        else:
            self.keep_what_works(batch[: len(batch) // 2])
            self.keep_what_works(batch[len(batch) // 2 :])

    def _try(self, batch: Sequence[Patch]) -> str | None:
        sources = self.sources_with(batch)
        if _shows_a_secret(unified_diff(sources.changed), self.audit.evidence):
            return "its diff would show a secret"
        after = self._run_audit(sources)
        if any(all(identity in after.findings for identity in self._candidates[patch]) for patch in batch):
            return "the finding stays"
        objection = objection_to(self.audit, after, keeps_values=any(patch.keeps_values for patch in batch))
        if objection is None:
            self.audit = after
        return objection

    def _is_open(self, patch: Patch, audit: Audit) -> bool:
        return any(identity in audit.findings for identity in self._candidates[patch])


def _shows_a_secret(diff: str, evidence: Evidence) -> bool:
    """Whether the diff holds a value that is marked sensitive, or that of an origin's header."""
    headers = (
        text(header, "value")
        for forecast in evidence.predictions.next_applies
        for change in forecast.scenario.changes
        for origin in blocks(change.after, "origin")
        for header in blocks(origin, "custom_header")
    )
    return evidence.inventory.secrets.hide(diff) != diff or any(
        quoted(value) in diff for value in headers if value
    )
