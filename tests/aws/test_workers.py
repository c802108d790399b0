import threading

import pytest

from auditor.aws.errors import AwsError
from auditor.aws.workers import MAX_THREADS, Workers

PATIENCE = 30


def test_items_run_side_by_side_and_keep_their_order():
    together = threading.Barrier(20, timeout=PATIENCE)
    assert Workers().each(lambda item: (together.wait(), item)[1], range(20)) == list(range(20))


def test_nesting_neither_deadlocks_nor_multiplies_threads():
    workers, before, peaks = Workers(), threading.active_count(), []

    def leaves(depth):
        if depth == 0:
            threading.Event().wait(0.005)
            peaks.append(threading.active_count())
            return 1
        return sum(workers.each(leaves, [depth - 1] * 12))

    assert leaves(3) == 12**3
    # A thread that has given up its place may not have ended yet.
    assert max(peaks) - before <= MAX_THREADS + 20


def test_a_long_run_of_slow_items_does_not_hold_back_the_rest():
    fast_began = threading.Event()

    def run(kind):
        return fast_began.wait(PATIENCE) if kind == "slow" else fast_began.set() is None

    assert all(Workers().each(run, ["slow"] * 500 + ["fast"] * 100))


def test_a_batch_advances_while_others_hold_every_thread():
    workers, done = Workers(), threading.Event()

    def run(kind):
        if kind == "slow":
            return all(workers.each(lambda _: done.wait(PATIENCE), range(200)))
        workers.each(abs, range(200))
        return done.set() is None

    assert all(workers.each(run, ["slow"] * 4 + ["fast"]))


def test_an_exception_reaches_the_caller_and_leaves_the_pool_usable():
    workers = Workers()
    with pytest.raises(ZeroDivisionError):
        workers.each(lambda item: 1 / item, [1, 2, 0, 3])
    assert workers.each(abs, [-1]) == [1]


def test_an_interrupt_returns_while_workers_hang_and_starts_nothing_more():
    workers, release, started = Workers(), threading.Event(), []

    def run(item):
        started.append(item)
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        release.wait(PATIENCE)

    with pytest.raises(KeyboardInterrupt):
        workers.each(run, range(1000))
    release.set()
    with pytest.raises(AwsError, match="stopped"):
        workers.each(run, range(1000))
    assert len(started) < MAX_THREADS
