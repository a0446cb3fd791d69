"""Ctrl-C ends a command at once, unless a result is being written."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thts.files import write_atomically

_writing = threading.RLock()


def end_at_once_on_ctrl_c() -> None:
    """Python would notice it only after the compiler's longest step. If ignored, it stays so."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def on_interrupt(line: str) -> Iterator[None]:
    """In here Ctrl-C prints the line, and ends the process. A thread listens, so neither waits."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        yield
        return
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    listener = threading.Thread(target=_listen, args=(reader, line), daemon=True)
    listener.start()
    earlier_writer = signal.set_wakeup_fd(writer)
    earlier_handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
        signal.set_wakeup_fd(earlier_writer)
        os.close(writer)
        listener.join()
        os.close(reader)


def _listen(reader: int, line: str) -> None:
    while number := os.read(reader, 1):
        if number[0] == signal.SIGINT:
            with _writing:
                try:
                    below_the_bar = "\n" if sys.stderr.isatty() else ""
                    print(below_the_bar + line, file=sys.stderr, flush=True)
                finally:  # Ctrl-C may also have ended whoever reads the stream
                    _die_of_ctrl_c()


def _die_of_ctrl_c() -> None:
    """A plain exit would let a shell's loop go on. Python sets handlers only on its main thread."""
    ctypes.CDLL(None).signal(signal.SIGINT, None)
    signal.raise_signal(signal.SIGINT)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For writing a result: Ctrl-C there would leave a draft behind, so it waits."""
    caught = []
    with _writing:
        previous = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
            if caught:
                signal.raise_signal(signal.SIGINT)


def write_result(path: Path, content: bytes) -> None:
    with uninterrupted():
        write_atomically(path, content)
