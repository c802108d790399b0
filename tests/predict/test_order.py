"""The order that we derive from a plan, against the order in which Terraform really applied it."""

import json
import re

import pytest

from auditor.inventory.dependencies import Dependencies
from auditor.inventory.stack import Stack
from auditor.predict.scenario import Apply
from auditor.predict.simulate.order import ordered_steps
from auditor.terraform.change import Action
from auditor.terraform.plan import read_plan
from auditor.terraform.state_reader import read_state
from tests.driver import CASES
from tests.predict import builders

LINE = re.compile(r"^(\S+?)(?: \(deposed object \w+\))?: (Creat|Destr|Modif)\w+(\.\.\.| complete)", re.M)
PLANNED = sorted(
    path.parent for path in CASES.glob("*/recorded/terraform.log") if path.with_name("plan.json").exists()
)


def steps_of(recorded):
    plan = read_plan((recorded / "plan.json").read_bytes(), "plan")
    dependencies = Dependencies(
        Stack(state=read_state((recorded / "terraform.tfstate").read_bytes(), "state"), plan=plan)
    )
    for change in plan.changes:
        if change.action is Action.DELETE:
            change.create_first = dependencies.destroys_last(change)
    return ordered_steps([Apply(dependencies, list(plan.changes))])


def pairs_and_times(recorded):
    """Yield each pair that we order and the log shows: when the first ended, and when the second began."""
    began, ended = {}, {}
    for line in LINE.finditer((recorded / "terraform.log").read_text()):
        (began if line[3] == "..." else ended).setdefault((line[1], line[2] == "Destr"), []).append(
            line.start()
        )
    # An address with two destroys, one of them deposed, cannot be told apart in the log.
    logged = {
        s: key for s in steps_of(recorded) if len(began.get(key := (s.change.address, s.destroys), ())) == 1
    }
    for later, later_key in logged.items():
        for earlier, earlier_key in logged.items():
            if later.follows(earlier):
                yield earlier_key, later_key, ended.get(earlier_key, [float("inf")])[0], began[later_key][0]


@pytest.mark.parametrize("recorded", PLANNED, ids=lambda path: path.parent.name)
def test_terraform_kept_every_order_that_we_claim(recorded):
    assert [
        (first, second) for first, second, ended, began in pairs_and_times(recorded) if ended > began
    ] == []


def test_the_logs_put_many_orders_to_the_test():
    assert sum(1 for recorded in PLANNED for _ in pairs_and_times(recorded)) > 200


def test_a_rename_is_left_unordered():
    steps = {step.change.address: step for step in steps_of(CASES / "record-renamed-without-moved/recorded")}
    old, new, dependant = (steps[f"aws_route53_record.{name}"] for name in ("www", "website", "old"))
    assert old.follows(dependant)
    assert not old.follows(new)
    assert not new.follows(old)


def built(*changes):
    plan = read_plan(json.dumps(builders.plan(*changes)).encode(), "plan")
    steps = ordered_steps([Apply(Dependencies(Stack(state=plan.prior, plan=plan)), list(plan.changes))])
    return {(step.change.address, step.destroys): step for step in steps}


def test_create_before_destroy_spreads_to_a_plain_delete_that_it_depended_on():
    """A plain delete would come before the update of what it depends on."""
    held = {"id": "x"}
    steps = built(
        builders.change("aws_vpc.base", "update", held, held),
        builders.change("aws_subnet.old", "delete", held, None, ["aws_vpc.base"]),
        builders.change("aws_instance.user", "create delete", held, held, ["aws_subnet.old"]),
    )
    assert steps["aws_subnet.old", True].follows(steps["aws_instance.user", True])
    assert steps["aws_instance.user", False].follows(steps["aws_vpc.base", False])
    assert steps["aws_subnet.old", True].follows(steps["aws_vpc.base", False])


def test_a_dependency_orders_steps_through_blocks_that_do_not_change():
    held = {"id": "x"}
    steps = built(
        builders.change("aws_vpc.base", "update", held, held),
        builders.change("aws_subnet.still", "no-op", held, held, ["aws_vpc.base"]),
        builders.change("aws_instance.user", "update", held, held, ["aws_subnet.still"]),
    )
    base, user = steps["aws_vpc.base", False], steps["aws_instance.user", False]
    assert (user.ancestors, base.descendants) == (base.bit, user.bit)
