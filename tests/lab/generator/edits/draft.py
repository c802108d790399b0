"""A change in the making, and the list of edits that can add to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ..blocks.zones import (
    Zone,
    zone_placeholder,
)
from ..grow import Grower
from ..hands import Hand
from ..stack import B, Block, Stack

T = TypeVar("T")


@dataclass
class Draft:
    """A change in the making."""

    before: Stack
    grow: Grower
    moved: set[int] = field(default_factory=set)
    child_moved: bool = False
    forgotten: list[int] = field(default_factory=list)
    imports: dict[int, str] = field(default_factory=dict)
    hands: list[Hand] = field(default_factory=list)

    @property
    def stack(self) -> Stack:
        return self.grow.stack

    def pick(self, options: list[T]) -> T:
        return self.grow.rng.choice(options)

    def other(self, options: list[T], now: T) -> T:
        return self.pick([option for option in options if option != now])

    def maybe_moved(self, each: Block) -> str:
        if self.grow.chance(0.45):
            self.moved.add(each.uid)
        return "with moved" if each.uid in self.moved else "without moved"

    def by_hand(self, verb: str, each: Block) -> None:
        address = self.before.address(self.before.blocks[each.uid])
        self.hands.append(Hand(verb, f"module.{self.stack.id}.{address}", self.grow.rng.randrange(60)))

    def put_by_hand(self, zone_uid: int, host: str, kind: str, values: list[str]) -> str | None:
        """Make a record by hand, if its zone is there to take it. Returns the id that imports it."""
        zone = self.before.blocks.get(zone_uid)
        if not isinstance(zone, Zone):
            return None
        name, home = f"{host}.{zone.domain}".lstrip("."), zone_placeholder(zone.domain, zone.private)
        self.hands.append(Hand("put", zone=home, record=[name, kind, *values]))
        return f"{home}_{name}_{kind}"


Edit = Callable[[Draft, B], str | None]
EDITS: list[tuple[type[Block], float, Callable[..., str | None]]] = []


def edit(kind: type[B], weight: float) -> Callable[[Edit[B]], Edit[B]]:
    def register(function: Edit[B]) -> Edit[B]:
        EDITS.append((kind, weight, function))
        return function

    return register
