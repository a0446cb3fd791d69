"""The time limit of one solve. Every loop that makes tables looks at it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from thts.deadline import NEVER, Deadline

Result = TypeVar("Result")

_deadline = ContextVar("deadline", default=NEVER)
_LONGEST_WAIT = 0.05  # seconds; not every platform lets Ctrl-C end a wait


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """It holds in this thread only."""
    token = _deadline.set(Deadline.after(seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> float:
    """Gives the seconds left, or raises `OutOfTime`."""
    return _deadline.get().check()


def awaited(call: Callable[[], Result]) -> Result:
    """For a long call that Ctrl-C cannot enter. If the wait is cut short, it ends unseen."""
    worker = ThreadPoolExecutor(1)
    future = worker.submit(call)
    worker.shutdown(wait=False)
    while not future.done():
        wait([future], min(check_time(), _LONGEST_WAIT))
    return future.result()
