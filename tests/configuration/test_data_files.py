"""Data files: where they may be, which line a value comes from, and why a value is unknown."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.hcl.functions import FUNCTIONS
from auditor.hcl.model import explain
from auditor.hcl.values import Value, from_plain
from auditor.model.unknown import UNKNOWN
from tests.configuration.support import expand, holding, only, write


@pytest.fixture
def stack(tmp_path, monkeypatch):
    """A root module in a checkout, beside a file that is none of its business."""
    files = {
        "credentials": "hunter2",
        "repo/.git/config": "hunter2",
        "repo/.env": "hunter2",
        "repo/other/terraform.tfstate": "hunter2",
        "repo/data/names.txt": "www",
    }
    write(tmp_path, files)
    (tmp_path / "repo/data/link.txt").symlink_to(tmp_path / "credentials")
    (tmp_path / "repo/data/git").symlink_to(tmp_path / "repo/.git")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "repo/stack"


@pytest.mark.parametrize(
    "expression",
    [
        'file("../../credentials")',
        'file(abspath("../../credentials"))',
        'file("../data/link.txt")',
        'file("../.git/config")',
        'file("../data/git/config")',
        'filebase64("../.env")',
        'filesha256("../other/terraform.tfstate")',
        'templatefile("../data/link.txt", {})',
        'fileexists("../../credentials")',
        'fileset("../..", "*")',
        'try(file("../../credentials"), "fallback")',
        'file(pathexpand("~/credentials"))',
    ],
)
def test_nothing_outside_the_repository_and_none_of_its_credentials_is_read(stack, expression):
    instance = only(stack, holding(f'{expression}\nw = file("../data/names.txt")'))
    assert instance.values == {"v": UNKNOWN, "w": "www"}
    assert [cause.kind for cause in instance.origin(("v",)).unresolved] == ["file"]


def test_without_git_the_current_folder_is_the_repository_unless_it_is_home(tmp_path, monkeypatch):
    write(tmp_path, {"names.txt": "www"})
    monkeypatch.chdir(tmp_path)
    assert only(tmp_path / "stack", holding('file("../names.txt")')).values["v"] == "www"
    monkeypatch.setenv("HOME", str(tmp_path))
    assert only(tmp_path / "stack", holding('file("../names.txt")')).values["v"] is UNKNOWN


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("hosts.yaml", "# hosts\n- name: a\n  ip: x\n\n- name: b\n  ip: y\n", [(2, 3), (5, 6)]),
        ("hosts.json", '[{"name": "a",\n"ip": "x"},\n{"name": "b",\n"ip": "y"}]', [(1, 2), (3, 4)]),
        ("hosts.csv", "\ufeffname,ip\r\na,x\r\nb,y\r\n", [(2, 2), (3, 3)]),
    ],
)
def test_an_instance_knows_its_line_in_the_data_file(tmp_path, name, text, lines):
    hosts = f'{name.partition(".")[2]}decode(file("{name}"))'
    block = holding(f"each.value.ip\nfor_each = {{ for h in {hosts} : h.name => merge(h, {{ ttl = 1 }}) }}")
    instances = expand(tmp_path, {"main.tf": block, name: text}).instances
    assert [(each.origin().data.line, each.origin(("v",)).data.line) for each in instances] == lines
    assert instances[0].origin().data.file.endswith(name)


@pytest.mark.parametrize(
    ("expression", "reason", "remedy"),
    [
        ("merge(var.hosts, {})", "var.hosts has no value", "--var-file"),
        ('terraform.workspace == "prod" ? { a = 1 } : {}', "workspace is not known", "--workspace"),
        ('yamldecode(file("gone.yaml"))', "gone.yaml does not exist", "pipeline"),
        ('yamldecode(file("broken.yaml"))', "broken.yaml could not be decoded", "terraform validate"),
        ("module.far.names", "module.far was not read", "terraform init"),
        ('rsadecrypt("a", "b")', "does not evaluate rsadecrypt()", "--plan"),
        ("other.one.names", "other.one.names is known only", "--plan"),
        ("other.two.names", "var.hosts has no value", "--var-file"),
        ('file(sensitive("hunter2"))', "whose name is sensitive", "--plan"),
    ],
)
def test_an_unknown_says_what_would_settle_it(tmp_path, expression, reason, remedy):
    rest = """
    variable "hosts" {}
    module "far" { source = "a/b/aws" }
    resource "other" "one" {}
    resource "other" "two" { names = var.hosts }
    """
    files = {"main.tf": holding(f"1\nfor_each = {expression}", rest), "broken.yaml": "hunter2: ["}
    told = explain(expand(tmp_path, files).unresolved)
    assert reason in told[0]
    assert remedy in told[1]
    assert "hunter2" not in told[0]


@pytest.mark.parametrize(
    "text",
    ["[" * 50_000, "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))],
    ids=["deep", "aliases"],
)
def test_a_document_that_explodes_is_unknown(tmp_path, text):
    files = {"main.tf": holding('yamldecode(file("a.yaml"))\nw = templatefile("t", {})'), "a.yaml": text}
    assert only(tmp_path, files | {"t": '${templatefile("t", {})}'}).values == {"v": UNKNOWN, "w": UNKNOWN}


TEXT = st.text("ab 01.:#'\"-\n*é", max_size=6)
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(DOCUMENTS)
def test_what_is_encoded_is_decoded_again(document):
    encoded = FUNCTIONS["yamlencode"](from_plain(document))
    assert FUNCTIONS["yamldecode"](encoded).plain() == yaml.safe_load(encoded.data) == document
    assert FUNCTIONS["jsondecode"](Value(json.dumps(document))).plain() == document
