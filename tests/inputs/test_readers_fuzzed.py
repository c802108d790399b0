"""Whatever is done to a state or plan, reading it gives a result or an InputError."""

import json
import random
from pathlib import Path

import pytest

from auditor.model.errors import InputError
from auditor.terraform.plan import read_plan
from auditor.terraform.state_reader import read_state
from tests.inputs.samples import SECRET, shown, state

CASES = Path(__file__).parents[1] / "lab/cases"
ODD = [
    None,
    True,
    -1,
    2**70,
    1.5,
    "",
    ".",
    "module.a[",
    SECRET,
    [],
    {},
    [None],
    [{}],
    {"a.#": "x", "a.~1.b": 0},
]


def nested(depth):
    return '{"a":' * depth + "true" + "}" * depth


def plan_with(**change):
    fields = "".join(f', "{name}": {value}' for name, value in change.items())
    item = f'{{"type": "aws_route53_record", "name": "a", "change": {{"actions": ["create"]{fields}}}}}'
    return f'{{"format_version": "1.2", "resource_changes": [{item}]}}'.encode()


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def test_deep_marks_in_a_state():
    content = shown().replace('"name": "www",', f'"name": "www", "sensitive_values": {nested(600)},')
    assert read_state(content.encode(), "x").instances[0].sensitive == {"a"}


def test_deep_marks_in_a_plan():
    assert read_plan(plan_with(after_sensitive=nested(600)), "x").changes[0].sensitive == {"a"}


@pytest.mark.parametrize(
    ("content", "read"), [(state(), read_state), (shown(), read_state), (plan_with().decode(), read_plan)]
)
def test_a_resource_of_an_unknown_mode_is_not_dropped_in_silence(content, read):
    content = content.replace('"mode": "managed",', "").replace(
        '"type": "aws', '"mode": "Managed", "type": "aws'
    )
    with pytest.raises(InputError, match="mode` is not what Terraform writes"):
        read(content.encode(), "x")


def test_deep_unknowns_in_a_plan():
    with pytest.raises(InputError, match="levels deep"):
        read_plan(plan_with(after=nested(600), after_unknown=nested(600)), "x")


@pytest.mark.parametrize(
    ("file", "read"),
    [
        ("healthy-site-provider-1/recorded/terraform.tfstate", read_state),
        ("record-renamed-without-moved/recorded/terraform.tfstate", read_state),
        ("record-renamed-without-moved/recorded/plan.json", read_plan),
    ],
)
def test_odd_values_anywhere(file, read):
    rng, text, refusals = random.Random(1), (CASES / file).read_text(), []
    for _ in range(300):
        document = json.loads(text)
        for tree, key in rng.sample(list(places(document)), 3):
            tree[key] = rng.choice(ODD)
        try:
            read(json.dumps(document).encode(), "x")
        except InputError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 300
    assert SECRET not in "".join(refusals)
