"""Where `moved` blocks take a state's instances."""

import pytest

from auditor.terraform.moves import moved_addresses

CASES = {
    "a rename takes every instance": (
        [("r.a", "r.b")],
        {"r.a[0]": "r.b[0]", 'r.a["k"]': 'r.b["k"]', "r.ab": None},
    ),
    "count to for_each": ([("r.a[1]", 'r.a["k"]')], {"r.a[1]": 'r.a["k"]', "r.a[10]": None}),
    "gaining a key": ([("r.a", "r.a[0]")], {"r.a": "r.a[0]", "r.a[1]": None}),
    "losing a key": ([("r.a[0]", "r.a")], {"r.a[0]": "r.a"}),
    "into a module": ([("r.a", "module.m.r.a")], {"r.a[2]": "module.m.r.a[2]", "module.n.r.a": None}),
    "a module is renamed": (
        [("module.m", "module.n")],
        {"module.m[0].r.a": "module.n[0].r.a", "module.mm.r.a": None},
    ),
    "a module gains a key": ([("module.m", 'module.m["k"]')], {"module.m.r.a": 'module.m["k"].r.a'}),
    "inside each copy of a module": (
        [("module.m.r.a", "module.m.r.b")],
        {'module.m["x.y"].r.a': 'module.m["x.y"].r.b', "module.m[1].r.a[0]": "module.m[1].r.b[0]"},
    ),
    "a chain, written backwards": ([("r.b", "r.c"), ("r.a", "r.b")], {"r.a": "r.c"}),
    "an occupied target": ([("r.a", "r.b")], {"r.a": None, "r.b": None}),
    "a chain that is occupied halfway": ([("r.a", "r.b"), ("r.b", "r.c")], {"r.a": None, "r.b": "r.c"}),
    "a chain that is occupied at its end": ([("r.a", "r.b"), ("r.b", "r.c")], {"r.a": "r.b", "r.c": None}),
    "a cycle": ([("r.a", "r.b"), ("r.b", "r.a")], {"r.a": None, "r.b": None}),
}


@pytest.mark.parametrize(("moves", "destinations"), CASES.values(), ids=CASES)
def test_moves(moves, destinations):
    assert moved_addresses(destinations, moves) == {old: new for old, new in destinations.items() if new}
