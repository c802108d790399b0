"""One audit, from sources to a judged report."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import structlog

from auditor.aws.gateway import Aws
from auditor.aws.live import Live
from auditor.aws.snapshot import read_snapshot, snapshot_text
from auditor.check import Check, Evidence
from auditor.foresight import foresee
from auditor.inventory.coverage import coverage_of
from auditor.inventory.gather import Need, gather
from auditor.inventory.stack import Stack
from auditor.loading import Loaded, load_plans, load_states, problem_of
from auditor.model.errors import TfauditError, fault_of
from auditor.model.finding import Finding
from auditor.model.report import PlanSummary, Problem, Report, StateSummary
from auditor.model.settings import Settings, StateSource
from auditor.policy import judge
from auditor.policy.baseline import Baseline, read_baseline
from auditor.predict.predictions import Predictions
from auditor.registry import all_checks, chosen
from auditor.report.files import write_atomically
from auditor.services.catalog import TYPES
from auditor.services.cloud import Cloud
from auditor.services.effects import effects_of
from auditor.sources import read_input
from auditor.terraform.change import Action

log = structlog.get_logger()

_BUG = "This is a fault in tfaudit or in a check of your own: please report it."


@dataclass(frozen=True, kw_only=True)
class Request:
    """What one audit is asked, beyond the settings that stay from run to run."""

    plans: Sequence[str] = ()
    plans_source: StateSource = StateSource(source="")  # noqa: RUF009 - it is immutable
    """The configuration and variables of a plan that stands alone."""
    snapshot: str | None = None
    save_snapshot: str | None = None
    extra_checks: Sequence[Check] = ()


def audit(settings: Settings, request: Request, on_call: Callable[[], None] | None = None) -> Report:
    started, clock = datetime.now(UTC), time.monotonic()
    checks = chosen(all_checks(request.extra_checks), settings.select.checks)
    baseline = _baseline(settings.baseline)
    with Aws(settings, on_call) as aws:
        live = Live(
            read_snapshot(read_input(request.snapshot), request.snapshot) if request.snapshot else aws
        )
        loaded = _load(settings, request, aws)
        report = _examine(loaded, Cloud(live, settings.regions), checks, settings, started)
        stacks = [stack for stack in loaded.stacks if stack in loaded.origins and not live.offline]
        moving = aws.each(lambda stack: stack in loaded.locked or loaded.origins[stack].changed(), stacks)
    if request.save_snapshot:
        write_atomically(request.save_snapshot, snapshot_text(live.snapshot()))
    mid_apply = {stack.name for stack, moves in zip(stacks, moving, strict=True) if moves and not stack.plan}
    report = replace(
        report,
        seconds=time.monotonic() - clock,
        findings=tuple(_identified(report.findings, loaded.stacks, mid_apply)),
        states=tuple(
            _summary(stack, stack.name in mid_apply) for stack in loaded.stacks if not stack.is_plan_alone
        ),
        snapshot_time=live.now if live.offline else None,
    )
    return judge(report, settings, baseline)


def _baseline(path: str | None) -> Baseline | None:
    if path is None:
        return None
    return read_baseline(read_input(path) if Path(path).exists() else None, path)


def _load(settings: Settings, request: Request, aws: Aws) -> Loaded:
    if not settings.states:
        return load_plans(request.plans, request.plans_source)
    if len(request.plans) > 1:
        raise TfauditError(
            "With a STATE, --plan belongs to the first one and is given once. Leave STATE out to check several plans."
        )
    return load_states(settings.states, aws, next(iter(request.plans), None))


def _examine(
    loaded: Loaded, cloud: Cloud, checks: Sequence[Check], settings: Settings, started: datetime
) -> Report:
    needs = {need for check in checks for need in check.needs}
    inventory = gather(loaded.stacks, cloud, settings.select, needs)
    errors, findings, predictions = list(loaded.problems), [], Predictions()
    try:
        predictions = foresee(inventory) if Need.FORECASTS in needs else predictions
    except TfauditError:
        raise
    except Exception as error:
        errors.append(_crash("The simulator", error, None))
    for check in checks:
        try:
            findings += [
                replace(found, check=check.slug) for found in check.run(Evidence(inventory, predictions))
            ]
        except Exception as error:
            errors.append(_crash(f"The check {check.slug}", error, check.slug))
    coverage = coverage_of(inventory, settings)
    return Report(
        run_time=started,
        findings=tuple(findings),
        errors=(*errors, *_gaps(loaded.stacks), *cloud.live.problems, *coverage.problems),
        notes=(*loaded.notes, *_notes(loaded.stacks, predictions)),
        plans=tuple(_plan_summary(stack) for stack in loaded.stacks if stack.plan),
        accounts=tuple(cloud.live.snapshot().accounts),
        checks=tuple(check.slug for check in checks),
        checked=coverage.checked,
        unchecked=tuple(coverage.unchecked),
        passed_over=dict(sorted(coverage.passed_over.items())),
    )


def _crash(who: str, error: Exception, check: str | None) -> Problem:
    return Problem(message=f"{who} crashed ({fault_of(error)}).", fix=_BUG, check=check)


def _gaps(stacks: Sequence[Stack]) -> Iterator[Problem]:
    """What the plans and configurations leave unchecked."""
    for stack in stacks:
        for gap in stack.plan.gaps if stack.plan else ():
            fix = "Plan again, and upgrade tfaudit if Terraform is newer than it."
            yield Problem(
                message=f"{stack.plan.name if stack.plan else ''}: {gap}.", fix=fix, state=stack.name
            )
        for error in stack.configuration.problems if stack.configuration else ():
            yield problem_of(error, stack.name)


def _notes(stacks: Sequence[Stack], predictions: Predictions) -> Iterator[str]:
    for forecast in predictions.next_applies:
        if forecast.safe_order:
            yield f"The safe order of the plans is {', then '.join(forecast.safe_order)}."


def _identified(
    findings: Sequence[Finding], stacks: Sequence[Stack], mid_apply: set[str]
) -> Iterator[Finding]:
    by_name = {stack.name: stack for stack in stacks}
    alike = Counter(finding.fingerprint() for finding in findings)
    taken: Counter[str] = Counter()
    for finding in findings:
        stack, identity = by_name.get(finding.state or ""), finding.fingerprint()
        if alike[identity] > 1:  # the same resource and object in two states, or two causes on one attribute
            identity = finding.fingerprint(
                (stack and stack.state.lineage) or finding.state or "", finding.cause or ""
            )
        taken[identity] += 1
        states = {finding.state, *(owner.state for owner in finding.owners)}
        yield replace(
            finding,
            id=identity if taken[identity] == 1 else f"{identity}-{taken[identity]}",
            team=stack.team if stack else None,
            mid_apply=not finding.caused_by_plan and not mid_apply.isdisjoint(states),
        )


def _summary(stack: Stack, mid_apply: bool) -> StateSummary:
    return StateSummary(
        name=stack.name,
        serial=stack.state.serial,
        lineage=stack.state.lineage,
        team=stack.team,
        configuration=str(stack.configuration.folder) if stack.configuration else None,
        mid_apply=mid_apply,
    )


def _plan_summary(stack: Stack) -> PlanSummary:
    assert stack.plan
    changes = [
        c for c in stack.plan.changes if c.mode == "managed" and (c.action is not Action.NO_OP or c.importing)
    ]
    ours = sum(change.type in TYPES or effects_of(change) is not None for change in changes)
    return PlanSummary(name=stack.plan.name, changes=ours, other_changes=len(changes) - ours)
