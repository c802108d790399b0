"""Runs slow jobs a few steps ahead of their consumer."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

WINDOW = 6


def ahead(work: Callable[[T], R], items: Iterable[T], is_slow: Callable[[T], bool]) -> Iterator[R]:
    """Results in order, with at most WINDOW in memory. A job that is not slow runs when its turn comes."""
    waiting: deque[Callable[[], R]] = deque()
    for item in items:
        job = partial(work, item)
        waiting.append(_start(job) if is_slow(item) else job)
        if len(waiting) == WINDOW:
            yield waiting.popleft()()
    while waiting:
        yield waiting.popleft()()


def _start(job: Callable[[], R]) -> Callable[[], R]:
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    # An executor's threads would hold up Ctrl-C until a silent server timed out.
    threading.Thread(target=run, daemon=True).start()
    return future.result
