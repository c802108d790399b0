"""Tries patches, and keeps those after which a finding is gone and nothing is worse."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from auditor.checks.base import Evidence
from auditor.fix.diff import unified_diff
from auditor.fix.patch import Patch
from auditor.fix.proposals import Proposer
from auditor.fix.sources import Sources
from auditor.fix.verification import Audit, Identity, identity_of, new_findings, objection_to
from auditor.model.attributes import blocks, text
from auditor.terraform.address import quoted

# A patch can open the way for another, as a moved zone does for its records.
_ROUNDS = 5
# Each costs a few audits.
_MOST_PAIRS = 20
_STAYS = "the finding stays"


@dataclass
class Repair:
    sources: Sources
    audit: Audit
    """Of the configuration with every kept patch."""
    patches: list[Patch] = field(default_factory=list)
    obstacles: dict[Identity, list[str]] = field(default_factory=dict)
    stepping_stones: set[Identity] = field(default_factory=set)
    """The findings that a refused patch did end, at the price of something else."""


@dataclass(frozen=True)
class PatchSearch:
    addresses: Sequence[str]
    """The patterns of --address."""
    audit: Callable[[Sources], Audit]

    def repair(self, start: Audit, wanted: Collection[Identity]) -> Repair:
        """End as many of the wanted findings as can be shown to end."""
        result = self._singly(Repair(Sources(), start), wanted)
        for identity in sorted(result.stepping_stones, key=str)[:_MOST_PAIRS]:
            if identity in result.audit.findings:
                self._in_pairs(result, identity)
        return result

    def _singly(self, result: Repair, wanted: Collection[Identity]) -> Repair:
        """Keep each patch that is safe by itself."""
        refused: set[Hashable] = set()
        for _ in range(_ROUNDS):
            candidates = _candidates(result, self._proposer(result), wanted, refused)
            if not candidates:
                break
            trial = _Round(result.sources, result.audit, candidates, self)
            trial.keep_what_works(list(candidates))
            for patch, objection in trial.objections.items():
                refused.add(patch.identity)
                for identity in candidates[patch]:
                    result.obstacles[identity].append(
                        f"tfaudit tried a patch that {patch.summary}, and {objection}"
                    )
                    if objection != _STAYS:
                        result.stepping_stones.add(identity)
            result.patches += trial.kept
            result.sources, result.audit = trial.sources_with([]), trial.audit
        return result

    def _in_pairs(self, result: Repair, identity: Identity) -> None:
        """Keep a patch that brings on another finding, if a further patch ends that one."""
        for patch in self._proposer(result).propose(result.audit.findings[identity]).patches:
            sources = result.sources.with_edits(patch.edits)
            halfway = self.audit(sources)
            brought_on = {identity_of(finding) for finding in new_findings(result.audit, halfway)}
            further = self._singly(Repair(sources, halfway), brought_on)
            if not further.patches or identity in further.audit.findings:
                continue
            if not objection_to(result.audit, further.audit, self.addresses, keeps_values=patch.keeps_values):
                result.patches += (patch, *further.patches)
                result.sources, result.audit = further.sources, further.audit
                return

    def _proposer(self, result: Repair) -> Proposer:
        return Proposer(result.audit.evidence, result.sources, self.addresses)


def _candidates(
    result: Repair, proposer: Proposer, wanted: Collection[Identity], refused: set[Hashable]
) -> dict[Patch, list[Identity]]:
    """The next patch to try for each open finding, with the findings that it is for."""
    candidates: dict[Patch, list[Identity]] = {}
    for identity, finding in result.audit.findings.items():
        if identity not in wanted:
            continue
        proposal = proposer.propose(finding)
        result.obstacles.setdefault(identity, list(proposal.obstacles))
        untried = [patch for patch in proposal.patches if patch.identity not in refused]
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
        search: PatchSearch,
    ) -> None:
        self._sources = sources
        self._candidates = candidates
        self._search = search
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
        after = self._search.audit(sources)
        if any(all(identity in after.findings for identity in self._candidates[patch]) for patch in batch):
            return _STAYS
        keeps_values = any(patch.keeps_values for patch in batch)
        objection = objection_to(self.audit, after, self._search.addresses, keeps_values=keeps_values)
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
