"""Plans that touch the same objects are played one after another, in each order."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from auditor.inventory.inventory import Inventory
from auditor.predict.harms import Forecast
from auditor.predict.scenario import Apply, Scenario, Source
from auditor.predict.simulate.simulator import simulate
from auditor.services.effects import EFFECTS, effects_of
from auditor.terraform.change import Action

_ALL_ORDERS_UP_TO = 4


def forecast_plans(applies: Sequence[Apply], inventory: Inventory) -> Iterator[Forecast]:
    for entangled in _entangled(applies, inventory):
        forecasts = [simulate(Scenario(Source.PLAN, order), inventory) for order in _orders(entangled)]
        yield forecasts[0] if len(forecasts) == 1 else _merged(forecasts)


def _orders(applies: list[Apply]) -> list[Sequence[Apply]]:
    """Every order of a few plans. Of more, some in which any two come both ways round."""
    if len(applies) <= _ALL_ORDERS_UP_TO:
        return list(permutations(applies))
    # A plan that removes more than it writes does its harm when it comes last, and least when it comes first.
    removing_last = sorted(applies, key=lambda apply: sum(c.destroys - c.writes for c in apply.changes))
    orders = (tuple(order[::step]) for order in (applies, removing_last) for step in (1, -1))
    return list(dict.fromkeys(orders))


def _entangled(applies: Sequence[Apply], inventory: Inventory) -> list[list[Apply]]:
    if len(applies) == 1:
        return [list(applies)]
    groups: list[tuple[list[Apply], set[Hashable], set[Hashable]]] = []
    for apply in applies:
        members, (writes, touches) = [apply], _footprint(apply, inventory)
        for group in [group for group in groups if group[1] & touches or group[2] & writes]:
            groups.remove(group)
            members, writes, touches = group[0] + members, writes | group[1], touches | group[2]
        groups.append((members, writes, touches))
    return [members for members, _, _ in groups]


def _footprint(apply: Apply, inventory: Inventory) -> tuple[set[Hashable], set[Hashable]]:
    writes: set[Hashable] = set()
    reads: set[Hashable] = set()
    for change in apply.changes:
        # Forgetting or importing changes nothing in AWS, but changes whom another plan's destroy hurts.
        handed_over = change.importing or change.action is Action.FORGET
        if effects := EFFECTS.get(change.type) if handed_over else effects_of(change):
            footprint = effects.footprint(change, inventory.cloud)
            writes.update(footprint.writes)
            reads.update(footprint.reads)
    return writes, writes | reads


def _merged(forecasts: list[Forecast]) -> Forecast:
    """What comes in every order stands. What comes in only some depends on the order, which is a race too."""
    times = Counter(identity for f in forecasts for identity in {harm.identity for harm in f.harms})
    best = min(forecasts, key=lambda forecast: len(forecast.harms))
    harms = {harm.identity: harm for harm in best.harms if times[harm.identity] == len(forecasts)}
    for forecast in forecasts:
        for harm in forecast.harms:
            if harm.identity not in harms:
                harm.conditions += (f"the plans are applied in the order {', '.join(_names(forecast))}",)
                harm.race = True
                harms[harm.identity] = harm
    order_matters = any(count < len(forecasts) for count in times.values())
    safe_order = _names(best) if order_matters and not best.harms else ()
    undecided = {change: cause for forecast in forecasts for change, cause in forecast.undecided.items()}
    return replace(best, harms=list(harms.values()), safe_order=safe_order, undecided=undecided)


def _names(forecast: Forecast) -> list[str]:
    return [apply.name for apply in forecast.scenario.applies]
