"""A clock for limits that a machine's first run must not spend on compiling."""

import time

from numba.core import event


class _Compiling(event.Listener):  # type: ignore[misc]
    """Adds up the time in Numba's compiler, which calls itself."""

    seconds, _depth, _started = 0.0, 0, 0.0

    def on_start(self, _: object) -> None:
        if not self._depth:
            self._started = time.monotonic()
        self._depth += 1

    def on_end(self, _: object) -> None:
        if self._depth == 1:
            self.seconds += time.monotonic() - self._started
        self._depth = max(0, self._depth - 1)


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


def running_clock() -> float:
    """It stands still while code is compiled."""
    return time.monotonic() - _compiling.seconds
