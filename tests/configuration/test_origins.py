"""Where a value was written, and what it rests on."""

import pytest

from auditor.hcl.model import Reference
from auditor.model.finding import Location
from tests.configuration.support import expand, holding, only, origin_of

DECLARED = """
variable "u" {}
variable "on" { default = true }
variable "name" { default = "a" }
variable "settings" { default = {} }
variable "secret" {
  default   = "s"
  sensitive = true
}
locals { tags = { Built = timestamp(), Team = "web" } }
resource "cert" "one" { domain = var.name }
resource "cert" "many" { count = 1 }
resource "cert" "unsure" { count = var.u }
"""
OPTIONS = {"options": [{"name": "a"}]}


@pytest.mark.parametrize(
    ("expression", "path", "impure"),
    [
        ('"at ${timestamp()}"', (), {"timestamp"}),
        ('format("%s", md5(uuid()))', (), {"uuid"}),
        ("substr(uuid(), 0, 8)", (), {"uuid"}),
        ("substr(timestamp(), 0, 10)", (), {"timestamp"}),
        ('split("T", timestamp())[0]', (), set()),
        ('formatdate("YYYY-MM-DD hh:mm", timeadd(timestamp(), "1h"))', (), {"timestamp"}),
        ("formatdate(\"DD MMM YYYY 'ms'\", plantimestamp())", (), set()),
        ("formatdate(var.u, timestamp())", (), {"timestamp"}),
        ("true ? timestamp() : 1", (), {"timestamp"}),
        ("false ? timestamp() : 1", (), set()),
        ("var.u ? timestamp() : 1", (), set()),
        ('timestamp() > 1 ? "a" : "b"', (), set()),
        ('local.tags.Built != "" ? local.tags.Built : "a"', (), {"timestamp"}),
        ("length(uuid())", (), set()),
        ("local.tags", (), {"timestamp"}),
        ("local.tags", ("Team",), set()),
        ("local.tags", ("Other",), set()),
        ("keys(local.tags)", (), set()),
        ("local.tags[var.u]", (), set()),
        ("try(local.tags.Built, 1)", (), {"timestamp"}),
        ('coalesce("a", timestamp())', (), set()),
        ("coalesce(var.u, timestamp())", (), set()),
        ("{for k, v in local.tags : k => lower(v)}", ("Built",), {"timestamp"}),
        ("{for k, v in local.tags : k => lower(v)}", ("Team",), set()),
        ("[for x in var.u : timestamp()]", (), set()),
        ('merge(local.tags, {Built = "never"})', (), set()),
        ("merge(var.u, local.tags)", (), {"timestamp"}),
        ("merge(local.tags, var.u)", (), set()),
    ],
)
def test_impure_only_if_it_reaches_the_value(tmp_path, expression, path, impure):
    assert origin_of(tmp_path, expression, DECLARED, path).impure == impure


@pytest.mark.parametrize(
    ("expression", "path", "defaults"),
    [
        ('"${var.name}."', (), {"name"}),
        ('{a = var.name, b = "x"}', ("b",), set()),
        ('var.on ? "a" : var.name', (), {"on"}),
        ("var.on ? null : 1", (), {"on"}),
        ('var.on && false ? "a" : "b"', (), set()),
        ('try(var.settings.ttl, "a")', (), {"settings"}),
        ('lookup(var.settings, "ttl", 1)', (), {"settings"}),
        ("merge({a = 1}, var.settings)", ("a",), {"settings"}),
        ("[for x in [1] : x if var.on]", (0,), {"on"}),
        ("cert.one.domain", (), {"name"}),
    ],
)
def test_defaults(tmp_path, expression, path, defaults):
    assert origin_of(tmp_path, expression, DECLARED, path).defaults == defaults


@pytest.mark.parametrize(
    ("expression", "path", "sensitive"),
    [
        ("upper(var.secret)", (), True),
        ('{a = var.secret, b = "x"}', ("b",), False),
        ("sensitive({a = 1})", ("a",), True),
        ("nonsensitive(var.secret)", (), False),
        ("{(var.secret) = 1}", (), True),
    ],
)
def test_sensitive(tmp_path, expression, path, sensitive):
    assert origin_of(tmp_path, expression, DECLARED, path).sensitive is sensitive


@pytest.mark.parametrize("state", [{}, {"cert.one": OPTIONS, "cert.many[0]": OPTIONS}])
@pytest.mark.parametrize(
    ("expression", "resource", "by_position"),
    [
        ("cert.one.options.0.name", "cert.one", True),
        ("cert.one.options[5].name", "cert.one", True),
        ('lookup(tolist(cert.one.options)[0], "name")', "cert.one", True),
        ("element(distinct([for o in cert.one.options : merge(o, {})]), 0).name", "cert.one", True),
        ("flatten(cert.many[*].options)[0]", "cert.many", True),
        ("cert.unsure[0].options[0].name", "cert.unsure", True),
        ("cert.unsure[0].options", "cert.unsure", False),
        ("cert.many[0].options", "cert.many", False),
        ("element(cert.many.*.options, 0)", "cert.many", False),
        ('{for o in cert.one.options : o.name => o}["a"]', "cert.one", False),
        ('["x", "y"][length(cert.one.options)]', "cert.one", False),
        ("var.u ? cert.one.options : []", "cert.one", False),
    ],
)
def test_references(tmp_path, expression, resource, by_position, state):
    references = origin_of(tmp_path, expression, DECLARED, state=state).references
    assert Reference(resource, "options", by_position) in references
    assert any(reference.by_position for reference in references) is by_position


def test_a_reference_is_traced_through_each_value(tmp_path):
    text = holding("each.value.name\nfor_each = {for o in cert.one.options : o.name => o}")
    instance = only(tmp_path, text + DECLARED, state={"cert.one": OPTIONS})
    assert instance.origin(("v",)).references == {Reference("cert.one", "options", False)}


BLOCKS = """resource "thing" "it" {
  count = var.name == "a" ? 1 : 0
  origin {
    id = "a"
  }
  dynamic "origin" {
    for_each = var.on ? [1] : []
    content {
      id = "b"
    }
  }
  tags = {
    Team = "web"
  }
  alias = {
    name = timestamp()
  }
  dynamic "absent" {
    for_each = var.settings
    content {}
  }
}
"""


@pytest.mark.parametrize(
    ("path", "line", "defaults"),
    [
        ((), 1, {"on", "settings"}),
        (("unwritten",), 1, set()),
        (("origin",), 3, {"on"}),
        (("origin", 0, "id"), 4, set()),
        (("origin", 1, "id"), 9, {"on"}),
        (("origin", 1, "unwritten"), 8, {"on"}),
        (("origin", 7), 3, {"on"}),
        (("tags", "Team"), 13, set()),
        (("alias", 0, "name"), 16, set()),
        (("absent", 0, "x"), 18, {"settings"}),
    ],
)
def test_lines_and_the_presence_of_blocks(tmp_path, monkeypatch, path, line, defaults):
    monkeypatch.chdir(tmp_path)
    origin = only(tmp_path / "site", BLOCKS + DECLARED).origin(path)
    assert (origin.location, origin.defaults) == (Location("site/main.tf", line), defaults)


def test_an_expansion_names_the_defaults_that_decide_it(tmp_path):
    assert expand(tmp_path, BLOCKS + DECLARED).defaults == {"name"}
    assert expand(tmp_path, BLOCKS + DECLARED, variables={"name": "a"}).defaults == set()


def test_a_called_module_s_own_default_is_no_assumption(tmp_path):
    files = {
        "main.tf": DECLARED + 'module "m" {\nsource = "./m"\nname = var.name\n}',
        "m/main.tf": holding("[var.name, var.on]", DECLARED),
    }
    assert only(tmp_path, files, "module.m.thing.it").origin().defaults == {"name"}
