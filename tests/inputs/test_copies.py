import itertools
import json

import pytest

from auditor.terraform.copies import drop_copies
from auditor.terraform.state_reader import read_state
from tests.inputs.samples import shown, state

CACHED = "dns/.terragrunt-cache/a/b/terraform.tfstate"
FORMAT_1 = json.dumps(
    {
        "version": 1,
        "serial": 3,
        "modules": [
            {"path": ["root"], "resources": {"aws_vpc.a": {"type": "aws_vpc", "primary": {"id": "vpc-1"}}}}
        ],
    }
)


def judge(files):
    owners, notes = drop_copies([read_state(content.encode(), name) for name, content in files])
    return [each.name for each, owner in owners.items() if each is owner], notes


ONE_OWNER = {
    "an older copy": {"live": state("abc", serial=9, value="192.0.2.9"), "old": state("abd", serial=4)},
    "an older, empty copy": {"live": state(serial=9), "old": state((), serial=1)},
    "a backup with nothing in common": {"live": state("a", serial=9), "live.backup": state("b", serial=8)},
    "a backup at the same serial": {"live": state("a"), "live.1700000000.backup": state("ab")},
    "the backup of a state that was made anew": {
        "live": state(lineage="new"),
        "live.backup": state(serial=8),
    },
    "a backup kept elsewhere": {"live": state("a", serial=9), "attic/dns.bak": state("b", serial=2)},
    "a stale cache": {"dns/terraform.tfstate": state("a", serial=9), CACHED: state("b", serial=2)},
    "a cache that is ahead": {CACHED: state("b", serial=9), "dns/terraform.tfstate": state("a", serial=2)},
    "an equal cache": {"s3://states/dns": state(), CACHED: state()},
    "a state and its show -json": {"live": state(), "shown.json": shown()},
    "format 1 and its backup": {"live": FORMAT_1, "live.backup": FORMAT_1.replace("vpc-1", "vpc-0")},
}
TWO_OWNERS = {
    "unrelated stacks with the same record": (state(), state(lineage="second")),
    "a split stack": (state("abc", serial=9), state("de", serial=7)),
    "a split that left a record in both": (state("abc", serial=9), state("cd", serial=7)),
    "a seeded environment": (state("ab", serial=9), state("ab", serial=3, zone="Z2")),
    "a fork at one serial": (state(), state(value="192.0.2.2")),
    "one record under two addresses": (state(serial=2), state(label="_too")),
    "show -json outputs that disagree": (shown(), shown(value="192.0.2.2")),
    "empty show -json outputs": (shown(()), shown(())),
    "two of format 1": (FORMAT_1, FORMAT_1.replace("vpc-1", "vpc-2")),
}


@pytest.mark.parametrize("case", ONE_OWNER)
def test_a_copy_is_left_out_in_any_order(case):
    live, copy = ONE_OWNER[case]
    for files in itertools.permutations(ONE_OWNER[case].items()):
        kept, [note] = judge(files)
        assert kept == [live]
        assert note.startswith(f"Left out {copy}")


@pytest.mark.parametrize("case", TWO_OWNERS)
def test_two_stacks_stay_two_owners(case):
    for contents in itertools.permutations(TWO_OWNERS[case]):
        assert judge(zip("xy", contents, strict=True))[0] == ["x", "y"]


@pytest.mark.parametrize("content", [state(), shown(), FORMAT_1], ids=["state", "show", "format 1"])
def test_of_two_equal_states_the_first_is_kept(content):
    assert judge([("x", content), ("y", content)]) == (["x"], ["Left out y, a copy of x."])


def test_each_half_of_a_split_keeps_its_place_beside_the_backups():
    files = {"a.backup": state("abcd", serial=20), "a": state("ab", serial=21), "b": state("cd", serial=19)}
    assert judge(files.items())[0] == ["a", "b"]


def test_terragrunt_folders_seeded_from_one_state_stay_apart():
    files = {CACHED: state(serial=5), CACHED.replace("dns", "cdn"): state(zone="Z2")}
    assert judge(files.items()) == (list(files), [])


def test_related_stacks_that_overlap_get_a_note():
    _, [note] = judge(zip("xy", TWO_OWNERS["a split that left a record in both"], strict=True))
    assert "count as two owners" in note


def test_many_related_stacks_get_one_note():
    files = {f"s{n}": state(["shared", f"a{n}", f"b{n}"], serial=n + 1) for n in range(30)}
    kept, [note] = judge(files.items())
    assert kept == list(files)
    assert "count as 30 owners" in note
