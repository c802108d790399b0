"""Random configurations, which may hold problems but must never raise.

The tests run a few hundred seeds. For more: python -m tests.configuration.fuzz FIRST_SEED SECONDS
"""

import json
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

from auditor.hcl.functions import FUNCTIONS
from tests.configuration.record_expressions import RECORDED
from tests.configuration.support import load, resolver

CONSTANTS = [
    "null",
    "true",
    "0",
    "1",
    "2",
    "-1",
    "1.5",
    '""',
    '"a"',
    '"1"',
    '"é b"',
    '"%s"',
    '"/(a)/"',
    "[]",
    "{}",
]
CONSTANTS += ['["b", "a"]', '{a = 1, b = "x"}', 'toset(["a", "b"])', "[[1], [2, 3]]", "[{a = 1}]"]
REFERENCES = ["var.u", "var.d", "local.a", "other.one", "other.many", "other.one.id", "module.m", "each", "x"]
OPERATORS = ["+", "-", "*", "/", "%", "==", "!=", "<", ">=", "&&", "||"]
SHAPES = [
    "[@, @]",
    "{a = @, (@) = @}",
    "(@)[@]",
    "(@).a",
    "(@)[*].a",
    "(@ ? @ : @)",
    '"a${@}"',
    '["${@}"]',
    "!(@)",
]
SHAPES += ["[for x in @ : @ if @]", "{for k, x in @ : k => @...}", "try(@, @)", "can(@)", "merge([@]...)"]
SAMPLES = list(json.loads(RECORDED.read_text(encoding="utf-8")))
SCRAPS = [
    *'{}[]()"\\\n,.=*$%~?:#<-',
    "${",
    "%{",
    "<<E\n",
    "\nE\n",
    "dynamic",
    "null",
    '"a"',
    "[]",
    "{}",
    "é",
    "\0",
]

NATIVE = """
variable "u" {}
variable "d" {
  type    = object({ a = optional(list(string), @) })
  default = @
}
locals { a = @ }
provider "thing" { region = @ }
resource "other" "one" { id = @ }
resource "other" "many" { count = @ }
module "m" {
  source    = "./m"
  providers = { thing = thing }
  in        = @
}
moved {
  from = other.old["a"]
  to   = other.many[0]
}
resource "thing" "it" {
  a = @
  b = @
  dynamic "c" {
    for_each = @
    iterator = x
    content { d = @ }
  }
  depends_on = [module.m]
  lifecycle { ignore_changes = [a[0], "b.%"] }
}
"""
CHILD = {
    "variable": {"in": {"type": "any"}},
    "output": {"a": {"value": "${var.in}"}},
    "terraform": {"required_providers": {"aws": {"version": "1"}}},
    "resource": {"thing": {"it": {"for_each": "${var.in}", "a": [{"dynamic": {"b": {"content": {}}}}]}}},
}


def filled(shape, chance, depth, atoms):
    first, *rest = shape.split("@")
    return first + "".join(expression(chance, depth, atoms) + text for text in rest)


def expression(chance, depth, atoms):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(atoms)
    call = f"{chance.choice(sorted(FUNCTIONS))}({', '.join('@' * chance.choice([0, 1, 1, 1, 2, 2, 3]))})"
    shape = chance.choice([call, call, chance.choice(SHAPES), f"@ {chance.choice(OPERATORS)} @"])
    return filled(shape, chance, depth - 1, atoms)


def damaged(text, chance):
    for _ in range(chance.choice([0, 0, 0, 1, 1, 4])):
        start = chance.randrange(len(text) + 1)
        text = text[:start] + chance.choice(SCRAPS) + text[start + chance.choice([0, 1, 5]) :]
    return text


def reshaped(document, chance):
    if chance.random() < 0.05:
        return chance.choice([None, 1, "${", "%{ if x }", "\ud800", [], {}, [document], {"a": document}])
    if isinstance(document, dict):
        return {key: reshaped(member, chance) for key, member in document.items()}
    return document


def exercise(folder, seed):
    chance = random.Random(seed)
    atoms = CONSTANTS + REFERENCES + [f"({sample}\n)" for sample in chance.sample(SAMPLES, 5)]
    files = {
        "main.tf": damaged(filled(NATIVE, chance, 2, atoms), chance),
        "m/main.tf.json": damaged(json.dumps(reshaped(CHILD, chance)), chance),
    }
    configuration = load(folder, files)
    evaluation = configuration.evaluate(resolver())
    for address in configuration.blocks:
        configuration.dependencies(address)
        for instance in evaluation.expand(address).instances:
            for arguments in filter(None, (instance, instance.provider)):
                json.dumps(dict(arguments.values), default=lambda unknown: unknown.value, allow_nan=False)
                for path in ((), ("a", 0, "a"), ("c", 1, "d"), ("c", "d")):
                    assert arguments.origin(path).location.line > 0


def main(seed, seconds):
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < deadline:
            try:
                exercise(Path(folder), seed)
            except Exception:
                print(f"seed {seed}: {traceback.format_exc(limit=-2)}")
            seed += 1
    print(f"stopped before seed {seed}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
