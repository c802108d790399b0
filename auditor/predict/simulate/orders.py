"""The orders in which a group of steps is played: all of a small group's, and a cover of a large one's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from auditor.predict.simulate.order import Step, union

Order = tuple[Step, ...]
Wishes = Mapping[Step, int]
"""For some steps, the steps that should come before them."""

_SMALL_GROUP, _MOST_ORDERS = 8, 200
_LARGEST_COVER = 32


def every_order(steps: Sequence[Step]) -> list[Order] | None:
    """None if there are too many to play."""
    if len(steps) > _SMALL_GROUP:
        return None
    orders = list(islice(_orders(steps), _MOST_ORDERS + 1))
    return orders if len(orders) <= _MOST_ORDERS else None


def _orders(steps: Sequence[Step]) -> Iterator[Order]:
    if not steps:
        yield ()
    left = union(step.bit for step in steps)
    for first in steps:
        if not first.ancestors & left:
            rest = [step for step in steps if step is not first]
            yield from ((first, *order) for order in _orders(rest))


def covering_orders(steps: Sequence[Step]) -> tuple[list[Order], bool]:
    """A few orders, in which any two steps that nothing orders come both ways round; and whether they do."""
    everything = union(step.bit for step in steps)
    destroys = union(step.bit for step in steps if step.destroys)
    orders = [
        arrange(steps, {step: destroys for step in steps if not step.destroys}),
        arrange(steps, {step: everything & ~destroys for step in steps if step.destroys}),
    ]
    # For each step, those that could come before it and have not yet.
    unseen = {step: everything & ~step.bit & ~step.descendants for step in steps}
    for order in orders:
        _strike_out(order, unseen)
    while unseen and len(orders) < _LARGEST_COVER:
        orders.append(arrange(steps, unseen))
        _strike_out(orders[-1], unseen)
    return list(dict.fromkeys(orders)), not unseen


def orders_granting(steps: Sequence[Step], goals: Sequence[Wishes]) -> Iterator[Order]:
    """Orders among which each goal is granted whole, where it can be. Most goals share an order."""
    while goals:
        wishes: dict[Step, int] = {}
        for goal in goals:
            if wishes.keys().isdisjoint(goal):
                wishes |= goal
        order = arrange(steps, wishes)
        yield order
        earlier = dict(_with_earlier(order))
        goals = [goal for goal in goals[1:] if any(mask & ~earlier[step] for step, mask in goal.items())]


def moved(order: Sequence[Step], steps: Iterable[Step]) -> Iterator[Order]:
    """The order with these steps as late as they can come, and with them as early."""
    late = early = 0
    for step in steps:
        late |= step.bit | step.descendants
        early |= step.bit | step.ancestors
    yield tuple(sorted(order, key=lambda step: bool(step.bit & late)))
    yield tuple(sorted(order, key=lambda step: not step.bit & early))


def arrange(steps: Sequence[Step], wishes: Wishes) -> Order:
    """An order that Terraform may take, which puts each step after as many of its `wishes` as it can.

    It is a depth-first walk that places what a step needs, then what it wishes for, and then the step.
    Earlier wishes win.
    """
    by_bit = {step.bit: step for step in steps}
    unplaced, order = union(by_bit), []
    for root in (*wishes, *steps):
        if not root.bit & unplaced:
            continue
        # Each entry is a step, with what cannot be placed before it because it waits for the path.
        path = [(root, root.bit | root.descendants)]
        while path:
            step, held = path[-1]
            wanted = (step.ancestors & unplaced) or (wishes.get(step, 0) & unplaced & ~held)
            if not wanted:
                path.pop()
                order.append(step)
                unplaced ^= step.bit
                continue
            other = by_bit[wanted & -wanted]
            path.append((other, held | other.bit | other.descendants))
    return tuple(order)


def _strike_out(order: Order, unseen: dict[Step, int]) -> None:
    for step, earlier in _with_earlier(order):
        if left := unseen.pop(step, 0) & ~earlier:
            unseen[step] = left


def _with_earlier(order: Order) -> Iterator[tuple[Step, int]]:
    earlier = 0
    for step in order:
        yield step, earlier
        earlier |= step.bit
