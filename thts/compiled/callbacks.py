"""Python functions as plug-ins. An exception cannot cross compiled code, so it waits outside."""

import ctypes
from collections.abc import Callable

from thts.compiled.entries import PlugIn

_SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


class Callbacks:
    """After the first exception none of them runs, until `raise_error` has raised it."""

    def __init__(self) -> None:
        self.on_error: Callable[[], None] = lambda: None  # must make the kernel return soon
        self._error: BaseException | None = None

    def plug_in(self, function: Callable[[], object]) -> PlugIn:
        """The function finds its request by itself, since making a record takes too long."""

        def guarded(_context: int, _request: int) -> None:
            if self._error is None:
                try:
                    function()
                except BaseException as error:  # Ctrl-C too
                    self._error = error
                    self.on_error()

        pointer = _SIGNATURE(guarded)
        plug_in = PlugIn(ctypes.cast(pointer, ctypes.c_void_p).value)
        plug_in.__dict__["pointer"] = pointer
        return plug_in

    def raise_error(self) -> None:
        if self._error is not None:
            error, self._error = self._error, None
            raise error
