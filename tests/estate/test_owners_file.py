"""Which recorded state is the run's own, and what a wrong file is told."""

import json
from datetime import UTC, datetime

import pytest

from auditor.aws.facts import Facts, Snapshot
from auditor.inventory.claims import claims_of
from auditor.inventory.owners_file import owners_beside, read_owners
from auditor.inventory.stack import Stack
from auditor.model.errors import InputError
from auditor.services.cloud import Cloud
from auditor.terraform.plan import read_plan
from auditor.terraform.state_reader import read_state
from tests.estate.support import record, state

TYPE = "aws_route53_record"


def inventory(states):
    """Each state owns the records of these labels, and has its name for a lineage."""
    objects = [
        {
            **{"kind": "record", "object": "", "live": True},
            **{"zone_id": "Z1", "name": f"{label}.example.com", "type": "A"},
            "owners": [
                {"state": name, "address": f"{TYPE}.{label}"} for name in states if label in states[name]
            ],
        }
        for label in sorted(set("".join(states.values())))
    ]
    listed = [{"name": name, "lineage": name} for name in states]
    return {"schema": 1, "taken": "2027-01-01T00:00:00Z", "states": listed, "objects": objects}


def given(name, lineage, labels):
    resources = (record(label, "Z1", f"{label}.example.com") for label in labels)
    return Stack(state=read_state(state(lineage, *resources).encode(), name))


def planned(labels, *, moved=False, importing=False):
    prior, changes = [], []
    for label in labels:
        name = f"new_{label}" if moved else label
        values = record(label, "Z1", f"{label}.example.com")["instances"][0]["attributes"]
        head = {"address": f"{TYPE}.{name}", "mode": "managed", "type": TYPE, "name": name}
        change = {
            "actions": ["no-op"],
            "before": values,
            "after": values,
            "importing": {"id": "x"} if importing else None,
        }
        prior.append(head | {"values": values})
        changes.append(head | {"change": change, "previous_address": f"{TYPE}.{label}" if moved else None})
    document = {
        "format_version": "1.2",
        "prior_state": {"values": {"root_module": {"resources": prior}}},
        "resource_changes": changes,
    }
    plan = read_plan(json.dumps(document).encode(), "plan.json")
    return Stack(state=plan.prior, plan=plan)


CASES = {
    "a lineage outlives a rename": ({"own": "a", "other": "a"}, [given("moved", "own", "xyz")], {"other"}),
    "a path is no identity": ({"own": "a"}, [given("own", "another", "a")], {"own"}),
    "a URL is": ({"s3://b/k": "a"}, [given("s3://b/k", "recreated", "a")], set()),
    "a plan goes by contents": ({"own": "abc", "other": "a"}, [planned("abc")], {"other"}),
    "a state that has grown": ({"own": "a", "other": "xyz"}, [planned("abcdx")], {"other"}),
    "a state that is not recorded": ({"other": "abcd"}, [planned("a")], {"other"}),
    "the closer of two": ({"large": "abc", "own": "ab"}, [planned("ab")], {"large"}),
    "one of two twins": ({"own": "ab", "twin": "ab"}, [planned("ab")], {"twin"}),
    "two plans for two twins": ({"own": "ab", "twin": "ab"}, [planned("ab"), planned("ab")], set()),
    "moves are undone": ({"own": "ab"}, [planned("ab", moved=True)], set()),
    "an import is not yet owned": ({"other": "a"}, [planned("a", importing=True)], {"other"}),
    "a state's own entries are not a plan's": (
        {"first": "ab", "second": "ab"},
        [planned("ab"), given("copy", "first", "ab")],
        set(),
    ),
}


@pytest.mark.parametrize(("states", "stacks", "others"), CASES.values(), ids=CASES)
def test_only_other_states_count_as_owners(states, stacks, others):
    cloud = Cloud(Facts(Snapshot(datetime.now(UTC))))
    claims = [claim for stack in stacks for claim in claims_of(stack, stack.state, cloud)]
    file = read_owners(json.dumps(inventory(states)).encode(), "owners.json")
    assert {o.state for owners in owners_beside(file, stacks, claims).values() for o in owners} == others


def test_a_file_saved_by_powershell_reads_the_same():
    text = json.dumps(inventory({"own": "ab"}))
    assert read_owners(text.encode("utf-16"), "a") == read_owners(text.encode(), "b")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"schema": 1, "findings": []}, "is not an inventory"),
        ({"schema": 2}, "a newer tfaudit"),
        (inventory({}) | {"taken": "2027-01-01T00:00:00"}, "is damaged at `$.taken`"),
        (inventory({}) | {"objects": [{"kind": "hunter2"}]}, "is damaged at `$.objects[0].kind`"),
    ],
)
def test_a_wrong_file_is_named_and_not_quoted(document, cause):
    with pytest.raises(InputError) as caught:
        read_owners(json.dumps(document).encode(), "owners.json")
    assert (caught.value.source, cause in caught.value.cause) == ("owners.json", True)
    assert "hunter2" not in str(caught.value)
