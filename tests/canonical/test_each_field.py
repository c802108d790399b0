"""Change each mapped field of a live object in turn, and exactly that attribute differs."""

import json

import pytest

from auditor.model.diff import Member, diff
from tests.canonical.pairs import PAIRS

# CloudFront derives it from whether there is a certificate; test_spelling.py covers that.
DERIVED = {"ViewerCertificate.CloudFrontDefaultCertificate"}
ALSO_CHANGES = {("domain_name",): {("subject_alternative_names",)}}
# Switched off, these blocks are as good as absent.
SWITCHES = {"grpc_config", "origin_shield"}


def attributes_by_api_path(schema, api=(), attribute=(), key=None):
    """Where a change shows. That of a block's key shows as one block gone and another added."""
    for field in schema.fields:
        steps, path = (*api, *filter(None, field.api.split("."))), (*attribute, field.name)
        if hasattr(field, "schema"):
            yield from attributes_by_api_path(field.schema, steps, path, getattr(field, "key", None))
        else:
            whole = field.name == key or (field.name == "enabled" and SWITCHES.intersection(attribute))
            yield ".".join((*api, *field.api_paths())), attribute if whole else path


def place_of(api, path):
    """The container and the index of a field, in the first member of each list. None if it is not set."""
    holder, index = [api], 0
    for step in path.split("."):
        if step not in holder[index]:
            return None
        holder, index = holder[index], step
        if isinstance(holder[index], list):
            holder, index = holder[index], 0
    return holder, index


def other_than(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    return "DISABLED" if value == "ENABLED" else value + "1"


FIELDS = [
    (name, path, attribute)
    for name, pair in PAIRS.items()
    for path, attribute in attributes_by_api_path(pair.schema)
    if place_of(pair.api, path)
]


@pytest.mark.parametrize("name", PAIRS)
def test_the_two_spellings_agree(name):
    pair = PAIRS[name]
    assert list(diff(pair.stored, pair.from_api(pair.api))) == []


@pytest.mark.parametrize(("name", "path", "attribute"), FIELDS, ids=[f"{n}: {p}" for n, p, _ in FIELDS])
def test_a_change_shows_at_its_attribute_alone(name, path, attribute):
    pair = PAIRS[name]
    api = json.loads(json.dumps(pair.api))
    holder, index = place_of(api, path)
    holder[index] = other_than(holder[index])
    found = diff(pair.stored, pair.from_api(api))
    shown = {tuple(step for step in each.path if not isinstance(step, Member)) for each in found}
    assert shown - ALSO_CHANGES.get(attribute, set()) == {attribute}


def test_no_mapped_field_goes_untried():
    mapped = {(id(pair.schema), path) for pair in PAIRS.values() for path in pair.schema.api_paths()}
    tried = {(id(PAIRS[name].schema), path) for name, path, _ in FIELDS}
    assert {path for _, path in mapped - tried} == DERIVED
