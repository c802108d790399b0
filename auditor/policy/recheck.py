"""Whether this run would have seen an earlier finding, had it still been there."""

from collections.abc import Collection

from auditor.model.finding import Finding, Owner
from auditor.model.report import Problem, Report
from auditor.model.settings import Selection
from auditor.policy.baseline import Baseline
from auditor.policy.selection import is_selected


class Recheck:
    """Takes the report as the checks left it, before any finding was filtered out."""

    def __init__(
        self, report: Report, selection: Selection, baseline: Baseline, recorded: Collection[str]
    ) -> None:
        self._report = report
        self._selection = selection
        self._found = {finding.id for finding in report.findings}
        self._settled = {state.name: state for state in report.states if not state.mid_apply}
        self._unchecked = {Owner(each.state, each.address) for each in report.unchecked}
        self._recorded = set(recorded).difference(state.name for state in report.states)
        self._moved = _moved_states(report, baseline)

    def shows_gone(self, earlier: Finding) -> bool:
        return (
            earlier.id not in self._found
            and earlier.check in self._report.checks
            and is_selected(earlier, self._selection)
            and (bool(self._report.plans) or not earlier.caused_by_plan)
            and all(self._was_read(owner) or self._was_recorded(owner, earlier) for owner in _owners(earlier))
            and not any(_touches(problem, earlier) for problem in self._report.errors)
        )

    def _was_read(self, owner: Owner) -> bool:
        state = self._settled.get(self._moved.get(owner.state, owner.state))
        return state is not None and Owner(state.name, owner.address) not in self._unchecked

    def _was_recorded(self, owner: Owner, finding: Finding) -> bool:
        """An inventory can speak for the other owners, but not for the state that a finding is in."""
        return owner.state != finding.state and owner.state in self._recorded


def _moved_states(report: Report, baseline: Baseline) -> dict[str, str]:
    """Old name to new. Copies of a state share its lineage, so only a name that is new can be a move."""
    arrived = {state.lineage: state.name for state in report.states if state.name not in baseline.lineages}
    present = {state.name for state in report.states}
    return {
        name: arrived[lineage]
        for name, lineage in baseline.lineages.items()
        if name not in present and lineage in arrived
    }


def _owners(finding: Finding) -> tuple[Owner, ...]:
    if finding.state is None:
        return finding.owners
    return (Owner(finding.state, finding.address or ""), *finding.owners)


def _touches(problem: Problem, finding: Finding) -> bool:
    """Findings rest on more than their own service and account, so sharing either is enough."""
    if problem.check is not None:
        return problem.check == finding.check
    if problem.state is not None and problem.account is None and problem.service is None:
        return any(owner.state == problem.state for owner in _owners(finding))
    return (
        problem.account is None
        or finding.account in (None, problem.account)
        or (problem.service is not None and problem.service == finding.service)
    )
