"""How much of the states was compared with AWS, and why the rest was not."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from auditor.inventory.claims import Claim, audited, holding_of
from auditor.inventory.fetch import selector
from auditor.inventory.inventory import Inventory
from auditor.inventory.stack import Stack
from auditor.model.attributes import text
from auditor.model.keys import ReplicationKey, arn_account, zone_id_of
from auditor.model.presence import ELSEWHERE, Unread
from auditor.model.report import Problem, Unchecked
from auditor.model.settings import Settings
from auditor.services.catalog import RECORD, TYPES
from auditor.services.route53.resources import key_of_record, zone_id_in
from auditor.terraform.change import Action
from auditor.terraform.state import Instance

_ELSEWHERE = "it is in an account that these credentials cannot see"
_NOT_YET_KNOWN = "its name or zone is known only after the apply"
_NO_IDENTITY = "its state lacks the attributes that identify it"


@dataclass
class Coverage:
    checked: int = 0
    unchecked: list[Unchecked] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


def coverage_of(inventory: Inventory, settings: Settings) -> Coverage:
    coverage = Coverage()
    claims: dict[Instance, list[Claim]] = defaultdict(list)
    for claim in inventory.selected:
        claims[claim.instance].append(claim)
    unseen: dict[frozenset[str], list[Unchecked]] = defaultdict(list)
    for stack in inventory.stacks:
        coverage.passed_over.update(_passed_over(stack))
        for instance in filter(selector(stack, settings.select), audited(stack.state)):
            if instance not in claims:
                _count_unclaiming(stack, instance, inventory, coverage)
            elif unread := _unread(claims[instance], inventory):
                claim, reading = unread
                reason = reading.problem.message if reading.problem else _ELSEWHERE
                excused = _is_out_of_reach(claim, settings)
                entry = Unchecked(
                    state=stack.name,
                    address=instance.address,
                    object=str(claim.key),
                    reason=reason,
                    out_of_reach=excused,
                )
                coverage.unchecked.append(entry)
                if reading.elsewhere and not excused:
                    unseen[inventory.foreign_accounts(stack)].append(entry)
            else:
                coverage.checked += 1
        for entry in _unplaced_records(stack, inventory, settings):
            coverage.unchecked.append(entry)
            if entry.reason == _ELSEWHERE and not entry.out_of_reach:
                unseen[inventory.foreign_accounts(stack)].append(entry)
    coverage.problems += (
        _wrong_account(accounts, entries, inventory) for accounts, entries in unseen.items()
    )
    return coverage


def _passed_over(stack: Stack) -> list[str]:
    if stack.plan and stack.is_plan_alone:
        changes = (c for c in stack.plan.changes if c.mode == "managed" and c.action is not Action.NO_OP)
        return [change.type for change in changes if change.type not in TYPES]
    return [item.type for item in stack.state.current.values() if item.managed and item.type not in TYPES]


def _count_unclaiming(stack: Stack, instance: Instance, inventory: Inventory, coverage: Coverage) -> None:
    """A bucket with no replication of its own, or an instance that does not say what it is."""
    kind = TYPES[instance.type]
    if holding_of(stack, instance) is None or kind.objects(instance.attributes, inventory.cloud):
        coverage.passed_over[instance.type] += 1
        return
    coverage.unchecked.append(
        Unchecked(state=stack.name, address=instance.address, object=None, reason=_NO_IDENTITY)
    )
    fix = "Run `terraform apply -refresh-only`, and check that the audit can see its zone."
    problem = Problem(
        message=f"{stack.name} holds resources that cannot be identified.", fix=fix, state=stack.name
    )
    if problem not in coverage.problems:
        coverage.problems.append(problem)


def _unplaced_records(stack: Stack, inventory: Inventory, settings: Settings) -> Iterator[Unchecked]:
    """Records that a plan creates where the simulator cannot look."""
    excused = {zone for declared in settings.out_of_reach for zone in declared.zones}
    for change in stack.plan.changes if stack.plan else ():
        if change.type == RECORD.name and change.action is Action.CREATE:
            zone_id, key = zone_id_in(change.after), key_of_record(change.after, inventory.cloud)
            if inventory.cloud.route53.zone(zone_id) == ELSEWHERE:
                yield Unchecked(
                    state=stack.name,
                    address=change.address,
                    object=None,
                    reason=_ELSEWHERE,
                    out_of_reach=zone_id in excused,
                )
            elif key is None:
                yield Unchecked(state=stack.name, address=change.address, object=None, reason=_NOT_YET_KNOWN)


def _unread(claims: list[Claim], inventory: Inventory) -> tuple[Claim, Unread] | None:
    readings = ((claim, inventory.live(claim)) for claim in claims)
    return next(((claim, reading) for claim, reading in readings if isinstance(reading, Unread)), None)


def _is_out_of_reach(claim: Claim, settings: Settings) -> bool:
    account = arn_account(str(claim.key)) or arn_account(text(claim.instance.attributes, "arn"))
    # An id that names no account is taken for its state's, where that has just one.
    return any(
        declared.account == (account or claim.stack.only_account)
        or zone_id_of(claim.key) in declared.zones
        or (isinstance(claim.key, ReplicationKey) and claim.key.id in declared.buckets)
        for declared in settings.out_of_reach
    )


def _wrong_account(accounts: frozenset[str], entries: list[Unchecked], inventory: Inventory) -> Problem:
    states = list(dict.fromkeys(entry.state for entry in entries))
    where = states[0] if len(states) == 1 else f"{len(states)} states"
    many = f"{len(entries):,} resources of {where} are" if len(entries) > 1 else f"1 resource of {where} is"
    other = f"account {' or '.join(sorted(accounts))}" if accounts else "another account"
    return Problem(
        message=f"{many} in {other}, and the credentials are for {', '.join(inventory.cloud.live.accounts)}.",
        fix=(
            "Use that account's credentials with --profile, "
            "add it with --assume-role, or declare it under out_of_reach."
        ),
        state=states[0] if len(states) == 1 else None,
    )
