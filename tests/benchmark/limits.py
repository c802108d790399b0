"""Inputs near or past the limits, each of which must get an answer or a refusal within seconds."""

import gzip
import json

from tests.benchmark.inputs import host, record, resource, save, state
from tests.benchmark.shapes import HOSTS, STATE, record_block

SETTINGS = "settings.yaml"


def write_state(folder, **more):
    return save(folder, STATE, state(resource(HOSTS, {None: record(host(0), **more)})))


def _configuration(text):
    return lambda folder: save(folder, "main.tf", text())


def _value(expression, local_values=""):
    return _configuration(lambda: f"locals {{\n{local_values}\n}}\n{record_block(value=expression)}")


def _length_of(expression, local_values=""):
    return _value(f"tostring(length({expression}))", local_values)


def _doubling(first, step, times=60):
    steps = (f"l{number + 1} = {step.replace('@', f'local.l{number}')}" for number in range(times))
    return _length_of(f"local.l{times}", "\n".join([f"l0 = {first}", *steps]))


def _call(name, source, repetition=""):
    return f'module "{name}" {{\n  source = "{source}"\n  {repetition}\n}}\n'


def _nested_modules(levels, calls, repetition=""):
    def write(folder):
        for level in range(levels):
            text = "".join(_call(f"c{number}", f"../m{level + 1}", repetition) for number in range(calls))
            save(folder, f"m{level}/main.tf", text)
        save(folder, f"m{levels}/main.tf", record_block())
        save(folder, "main.tf", record_block() + _call("top", "./m0"))

    return write


def _empty_state_of(size):
    def write(folder):
        with (folder / STATE).open("wb") as file:
            file.truncate(size)

    return write


def _deep_state(folder):
    text = json.dumps(state(resource(HOSTS, {None: record(host(0), deep="@")})))
    save(folder, STATE, text.replace('"@"', "[" * 100_000 + "]" * 100_000))


def _settings(text):
    return lambda folder: save(folder, SETTINGS, text)


_THOUSAND = "range(1000)"
_ALIASES = "".join(f"a{number + 1}: &a{number + 1} [*a{number}, *a{number}]\n" for number in range(40))

LIMITS = {
    "range": _length_of("range(1000000000)"),
    "setproduct": _length_of(f"setproduct({_THOUSAND}, {_THOUSAND}, {_THOUSAND})"),
    "nested_for": _length_of(f"[for a in {_THOUSAND} : [for b in {_THOUSAND} : [for c in {_THOUSAND} : a]]]"),
    "doubling_string": _doubling('"ab"', '"${@}${@}"'),
    "doubling_list": _doubling("[1]", "[@, @]"),
    "replace_squared": _doubling('"aaaaaaaaaa"', 'replace(@, "a", @)', 8),
    "deep_parentheses": _value("(" * 20_000 + '"x"' + ")" * 20_000),
    "deep_unclosed": _value("[" * 50_000),
    "long_sum": _value(f"tostring({'+'.join('1' * 20_000)})"),
    "regex": _value(f'regex("(a+)+$", "{"a" * 40}!")'),
    "regex_repeat": _value('regex("((a{1000}){1000}){1000}", "a")'),
    "count_billion": _configuration(lambda: record_block(repetition="count = 1000000000")),
    "count_at_limit": _configuration(lambda: record_block(repetition="count = 100000")),
    "cidr_bits": _value('cidrsubnet("10.0.0.0/8", 99999999999, 1)'),
    "cycle": _value("local.a", "a = local.b\nb = local.a"),
    "file_33_mib": _configuration(lambda: "# " + "x" * (33 << 20)),
    "module_includes_itself": _configuration(lambda: record_block() + _call("again", "./")),
    "modules_fan_out": _nested_modules(levels=30, calls=2),
    "module_counts_multiply": _nested_modules(levels=4, calls=1, repetition="count = 1000"),
    "state_3_gib": _empty_state_of(3 << 30),
    "state_1500_mib": _empty_state_of(1500 << 20),
    "gzip_past_2_gib": lambda folder: (folder / STATE).write_bytes(gzip.compress(b" " * (64 << 20)) * 33),
    "state_deep": _deep_state,
    "settings_aliases": _settings(f"a0: &a0 [x, x]\n{_ALIASES}"),
    "settings_deep": _settings("states: " + "[" * 100_000),
    "settings_many_stars": _settings(f"select:\n  addresses: ['{'*r' * 30}!']\n"),
}
"""Each adds to, or writes over, a folder that holds a healthy state."""
