"""One audit, from sources to a judged report."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from auditor.aws.facts import Facts, Snapshot
from auditor.aws.gateway import Aws
from auditor.aws.snapshot import read_snapshot, snapshot_text
from auditor.checks.base import Check
from auditor.checks.registry import all_checks, chosen
from auditor.files.guard import OutputGuard
from auditor.files.write import OutputError
from auditor.inventory.coverage import coverage_of
from auditor.inventory.fetch import fetch_inventory
from auditor.inventory.owners_file import owners_beside, read_owners
from auditor.model.errors import InputError, TfauditError
from auditor.model.report import Problem, Report
from auditor.model.settings import Settings, StateSource
from auditor.policy import judge
from auditor.policy.baseline import Baseline, read_baseline
from auditor.policy.selection import selection_notes
from auditor.run.checks import examine, needs_of
from auditor.run.load import Loaded, load_plans, load_states
from auditor.run.summaries import gaps_in, identified, in_mid_apply, other_states, plan_summary, state_summary
from auditor.services.cloud import Cloud
from auditor.sources import read_input


@dataclass(frozen=True, kw_only=True)
class Request:
    """What one audit is asked, beyond the settings that stay from run to run."""

    plans: Sequence[str] = ()
    plans_source: StateSource = StateSource(source="")  # noqa: RUF009 - it is immutable
    """The configuration and variables of a plan that stands alone."""
    snapshot: str | None = None
    save_snapshot: str | None = None
    guard: OutputGuard = field(default_factory=OutputGuard)
    extra_checks: Sequence[Check] = ()


def audit(settings: Settings, request: Request, on_call: Callable[[], None] | None = None) -> Report:
    started, clock = datetime.now(UTC), time.monotonic()
    checks = chosen(all_checks(request.extra_checks), settings.select.checks)
    baseline = _baseline(settings.baseline) if settings.baseline else None
    owners = read_owners(read_input(settings.owners), settings.owners) if settings.owners else None
    snapshot = read_snapshot(read_input(request.snapshot), request.snapshot) if request.snapshot else None
    with Aws(settings, on_call) as aws:
        live = Facts(snapshot or aws)
        loaded = _load(settings, request, aws)
        stacks = loaded.stacks
        inventory = fetch_inventory(stacks, Cloud(live, settings.regions), settings.select, needs_of(checks))
        if owners:
            inventory.recorded_owners = owners_beside(owners, stacks, inventory.claims)
        examined = examine(inventory, checks)
        coverage = coverage_of(inventory, settings)
        mid_apply = set() if live.offline else in_mid_apply(loaded, aws)
    unsaved = _save(live.snapshot(), request.save_snapshot, request.guard) if request.save_snapshot else []
    report = Report(
        run_time=started,
        seconds=time.monotonic() - clock,
        findings=tuple(identified(examined.findings, stacks, mid_apply)),
        errors=(
            *loaded.problems,
            *examined.crashes,
            *gaps_in(stacks),
            *live.problems,
            *coverage.problems,
            *unsaved,
        ),
        notes=(
            *selection_notes(settings.select),
            *loaded.notes,
            *examined.notes,
            *other_states(inventory, owners, settings.owners, started),
        ),
        states=tuple(state_summary(s, s.name in mid_apply) for s in stacks if not s.is_plan_alone),
        plans=tuple(plan_summary(stack) for stack in stacks if stack.plan),
        accounts=tuple(live.snapshot().accounts),
        checks=tuple(check.slug for check in checks),
        checked=coverage.checked,
        unchecked=tuple(coverage.unchecked),
        passed_over=dict(sorted(coverage.passed_over.items())),
        snapshot_time=live.now if live.offline else None,
    )
    return judge(report, settings, baseline, {state.name for state in owners.states} if owners else ())


def _save(snapshot: Snapshot, path: str, guard: OutputGuard) -> list[Problem]:
    """A snapshot that cannot be kept must not cost the report."""
    try:
        guard.write(path, snapshot_text(snapshot))
    except OutputError as error:
        return [Problem(message=f"The snapshot {path} {error.cause}.", fix=error.next_step)]
    return []


def _baseline(path: str) -> Baseline:
    if "://" in path:  # it would be taken for missing every night
        raise InputError("--baseline", "is a URL, not a file", "Download it first: see docs/scheduling.md.")
    return read_baseline(None if _is_absent(path) else read_input(path), path)


def _is_absent(path: str) -> bool:
    """A file that we may not look at is not absent, and reading it says why."""
    try:
        Path(path).stat()
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError) and path != "-"
    return False


def _load(settings: Settings, request: Request, aws: Aws) -> Loaded:
    if not settings.states:
        return load_plans(request.plans, request.plans_source)
    if len(request.plans) > 1:
        raise TfauditError(
            "With a STATE, --plan belongs to the first one and is given once. "
            "Leave STATE out to check several plans."
        )
    return load_states(settings.states, aws, next(iter(request.plans), None))
