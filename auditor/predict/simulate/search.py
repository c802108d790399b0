"""For a group with too many orders to play them all: the orders that decide each of its objects."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from auditor.model.keys import Key
from auditor.model.presence import ABSENT
from auditor.predict.simulate.order import Step, union
from auditor.predict.simulate.orders import Order, Wishes, covering_orders, moved, orders_granting
from auditor.predict.simulate.play import Play
from auditor.services.simulated import JournalEntry

_REPAIRS = 3


class OrderSearch:
    """Plays any two steps both ways round, then each loss that the graph allows, then ways round harm."""

    def __init__(self, steps: Sequence[Step], play: Callable[[Order], Play]) -> None:
        self._steps = steps
        self._play = play
        self._by_bit = {step.bit: step for step in steps}
        self._by_change = {(step.change, step.destroys): step for step in steps}
        self._tried: set[Order] = set()
        self.plays: list[Play] = []
        orders, self.covered = covering_orders(steps)
        self._try(orders)
        self._try(orders_granting(steps, list(self._unplayed_losses())))
        for _ in range(_REPAIRS):
            self._try(list(self._repairs()))

    def _try(self, orders: Iterable[Order]) -> None:
        for order in orders:
            if order not in self._tried:
                self._tried.add(order)
                self.plays.append(self._play(order))

    def _unplayed_losses(self) -> Iterator[Wishes]:
        """For each object that no play wrote and then lost: the order that would, if the graph allows one.

        That is its other destroys, then its writes, then a destroy that none of the writes waits for.
        """
        deletes: dict[Key, dict[Step, None]] = defaultdict(dict)
        writes: dict[Key, dict[Step, None]] = defaultdict(dict)
        lost = set()
        for played in self.plays:
            for key, entries in played.histories.items():
                if entries[-1].after is ABSENT and len(entries) > 1:
                    lost.add(key)
                for entry in entries:
                    (deletes if entry.after is ABSENT else writes)[key][self._step_of(entry)] = None
        for key, destroys in deletes.items():
            written = union(step.bit for step in writes[key])
            last = next((step for step in destroys if not step.descendants & written), None)
            if last and written and key not in lost:
                others = union(step.bit for step in destroys) & ~(last.bit | last.descendants)
                wishes = {write: others & ~(write.bit | write.descendants) for write in writes[key]}
                yield {last: written & ~last.bit} | wishes

    def _repairs(self) -> Iterator[Order]:
        """A harm is certain only if no order avoids it, so move the steps that do one in every play."""
        plays = self.plays
        if all(played.refused for played in plays):
            best = min(reversed(plays), key=lambda played: len(played.refused))
            yield from moved(self._own(best.order), self._own(best.refused))
        deleters = [
            self._step_of(entries[-1])
            for key, entries in plays[-1].histories.items()
            if all(key in played.histories and played.histories[key][-1].after is ABSENT for played in plays)
        ]
        yield from moved(self._own(plays[-1].order), deleters)

    def _own(self, steps: Iterable[Step]) -> list[Step]:
        return [self._by_bit[step.bit] for step in steps]

    def _step_of(self, entry: JournalEntry) -> Step:
        destroys = entry.after is ABSENT
        return self._by_change.get((entry.change, destroys)) or self._by_change[entry.change, not destroys]
