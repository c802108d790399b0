"""What a block's arguments come to."""

import pytest

from auditor.model.unknown import UNKNOWN
from tests.configuration.support import expand, holding, load, only, value_of

UNSET = 'variable "u" {}\nvariable "names" { type = list(string) }'


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("{a = var.u, b = [1, var.u]}", {"a": UNKNOWN, "b": [1, UNKNOWN]}),
        ('{a = {}.missing, b = file("/etc/hostname"), c = 1}', {"a": UNKNOWN, "b": UNKNOWN, "c": 1}),
        ("merge({a = var.u}, {b = 1})", {"a": UNKNOWN, "b": 1}),
        ("merge(var.u, {b = 1})", UNKNOWN),
        ("concat([var.u], [1])", [UNKNOWN, 1]),
        ("flatten([var.u, 1])", UNKNOWN),
        ('formatlist("%s.", ["a", var.u])', ["a.", UNKNOWN]),
        ("length([var.u, var.u])", 2),
        ('length(toset([var.u, "a"]))', UNKNOWN),
        ('compact([var.u, "a"])', UNKNOWN),
        ('contains([var.u, "a"], "a")', True),
        ('contains([var.u, "a"], "b")', UNKNOWN),
        ('coalesce("a", var.u)', "a"),
        ('coalesce(var.u, "a")', UNKNOWN),
        ('lookup(var.u, "a", 1)', UNKNOWN),
        ("lookup({a = 1}, var.u, 1)", UNKNOWN),
        ("{(var.u) = 1, b = 2}", UNKNOWN),
        ("[for x in [1, 2] : x if var.u]", UNKNOWN),
        ("[for x in [1, 2] : var.u]", [UNKNOWN, UNKNOWN]),
        ("var.u ? 1 : 2", UNKNOWN),
        ("var.u && false", False),
        ("var.u || false", UNKNOWN),
        ("[var.u] == null", False),
        ("var.u == null", UNKNOWN),
        ("tolist([]) == []", UNKNOWN),
        ("try(var.u.a, 1)", UNKNOWN),
        ("try([var.u.a], [])", UNKNOWN),
        ("try([var.u][0][1], 1)", UNKNOWN),
        ("try(no_such_function(), 1)", UNKNOWN),
        ('try(regex("(?=a)", "b"), 1)', UNKNOWN),
        ("try(local.not_read, 1)", UNKNOWN),
        ("can(var.u.a)", UNKNOWN),
        ("provider::aws::trim_iam_role_path(1)", UNKNOWN),
        ("terraform.workspace", UNKNOWN),
        ("[path.module, 4 / 2, 1 / 4]", [".", 2, 0.25]),
    ],
)
def test_unknowns_go_as_deep_as_they_can_and_no_deeper(tmp_path, expression, expected):
    assert repr(value_of(tmp_path, expression, UNSET)) == repr(expected)


def test_try_passes_on_a_container_that_holds_an_unknown(tmp_path):
    rest = UNSET + "\nlocals { site = { origin = { id = var.u } } }"
    assert value_of(tmp_path, "try([local.site.origin], [])", rest) == [{"id": UNKNOWN}]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('["${list("a", "b")}", "c"]', ["a", "b", "c"]),
        ('[list("a")]', [["a"]]),
        ('["${var.u}"]', [UNKNOWN]),
        ('["${var.names}"]', UNKNOWN),
        ('["${split(",", var.u)}"]', UNKNOWN),
        ('["${join(",", var.names)}", "${var.names[0]}"]', [UNKNOWN, UNKNOWN]),
        ('"${map("a", "b")}"', {"a": "b"}),
        ('"${lookup(var.old[0], "k")}"', "v"),
        ('"${other.one.0.name} ${other.counted.name}"', "a b"),
        ('["${other.one.*.name}"]', ["a"]),
    ],
)
def test_terraform_0_11(tmp_path, expression, expected):
    rest = """
    variable "old" {
      type    = "list"
      default = [{ k = "v" }]
    }
    resource "other" "one" { name = "a" }
    resource "other" "counted" {
      count = "${true}"
      name  = "b"
    }
    """
    assert value_of(tmp_path, expression, UNSET + rest) == expected


def test_a_0_11_map_block_may_have_quoted_keys(tmp_path):
    text = 'resource "thing" "it" {\n  tags {\n    a = "1e3"\n    "b:c" = "d"\n  }\n}'
    assert only(tmp_path, text).values == {"tags": {"a": "1e3", "b:c": "d"}}


def test_blocks(tmp_path):
    text = """
    variable "u" {}
    resource "thing" "it" {
      count      = 1
      provider   = aws.eu
      depends_on = []
      lifecycle {}
      timeouts {}
      provisioner "local-exec" {}
      unset = null
      kept  = { a = null }
      empty {}
      origin { id = "first" }
      dynamic "origin" {
        for_each = { b = [], a = [1] }
        iterator = o
        content {
          id   = o.key
          path = null
          dynamic "header" {
            for_each = o.value
            content { name = "${o.key}${header.key}${header.value}" }
          }
        }
      }
      dynamic "absent" {
        for_each = []
        content {}
      }
      outer {
        dynamic "unsure" {
          for_each = var.u
          content {}
        }
      }
    }
    """
    assert only(tmp_path, text).values == {
        "kept": {"a": None},
        "empty": [{}],
        "origin": [{"id": "first"}, {"id": "a", "header": [{"name": "a01"}]}, {"id": "b"}],
        "outer": [{"unsure": UNKNOWN}],
    }


@pytest.mark.parametrize(
    ("repetition", "addresses", "complete"),
    [
        ("", ["thing.it"], True),
        ('count = "2"', ["thing.it[0]", "thing.it[1]"], True),
        ("count = 0", [], True),
        ('for_each = toset(["é\\"", "a"])', ['thing.it["a"]', 'thing.it["é\\""]'], True),
        ("for_each = { a = var.u }", ['thing.it["a"]'], True),
        ("count = var.u", [], False),
        ("count = -1", [], False),
        ("for_each = null", [], False),
        ('for_each = toset(["a", var.u])', [], False),
    ],
)
def test_instances(tmp_path, repetition, addresses, complete):
    expansion = expand(tmp_path, f'{UNSET}\nresource "thing" "it" {{\n{repetition}\n}}')
    assert ([instance.address for instance in expansion.instances], expansion.complete) == (
        addresses,
        complete,
    )


def test_whole_resources_pass_through_outputs_for_each_and_splats(tmp_path):
    files = {
        "zones/main.tf": """
        resource "zone" "all" { for_each = toset(["a", "b"]) }
        output "all" { value = zone.all }
        """,
        "main.tf": """
        module "zones" { source = "./zones" }
        resource "thing" "it" {
          for_each = module.zones.all
          id       = each.value.id
          looked   = lookup(each.value, "id", "none")
          all      = values(module.zones.all)[*].id
          whole    = each.value
        }
        """,
    }
    first, second = expand(tmp_path, files, state={'module.zones.zone.all["a"]': {"id": "Z1"}}).instances
    assert first.values == {"id": "Z1", "looked": "Z1", "all": ["Z1", UNKNOWN], "whole": UNKNOWN}
    assert (second.key, second.values["looked"]) == ("b", UNKNOWN)


def test_only_what_is_read_is_resolved_and_only_once(tmp_path):
    text = """
    data "other" "a" {}
    resource "thing" "it" {
      v = true ? [data.other.a.x, data.other.a.x] : [data.other.a.y]
      w = data.other.a.z
    }
    """
    asked = []

    def resolve(instance, block, attribute):
        asked.append((instance.address, block.mode, attribute))
        return evaluation.expand("thing.it").instances[0].key or 7

    evaluation = load(tmp_path, text).evaluate(resolve)
    assert evaluation.expand("thing.it").instances[0].values["v"] == [7, 7]
    assert asked == [("data.other.a", "data", "x")]


def test_a_caller_cannot_spoil_a_value(tmp_path):
    values = only(tmp_path, holding("[1]")).values
    values["v"].clear()
    assert values["v"] == [1]
