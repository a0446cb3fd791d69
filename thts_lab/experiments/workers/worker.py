"""A process that plays one round at a time, and is replaced when a round kills it.

Local runs and Dask workers both play through these, so a crash is always put down to its own round.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import weakref
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from thts.errors import InputError
from thts_lab.experiments.workers.messages import Check, Checked, Failed, Job, Payload, in_copy

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA")
# These come from outside, so the round may be innocent, and gets a second try.
_KILLINGS = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)


class _Process:
    def __init__(self, payload: Payload) -> None:
        copy = Path(tempfile.mkdtemp(prefix="thts-")).resolve()
        try:
            in_copy(copy, payload.working_folder).mkdir(parents=True, exist_ok=True)
            for path, content in payload.files.items():
                in_copy(copy, path).parent.mkdir(parents=True, exist_ok=True)
                in_copy(copy, path).write_bytes(content)
            self.connection, theirs = Pipe()
            with theirs:
                self.popen = subprocess.Popen(
                    [sys.executable, "-Pum", f"{__package__}.child", str(theirs.fileno()), copy],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=_environment(),
                    start_new_session=True,  # Ctrl-C is for the command alone
                )
        except OSError:
            shutil.rmtree(copy, ignore_errors=True)
            raise
        self.end = weakref.finalize(self, _end, self.popen, self.connection, copy)
        self.send(replace(payload, files={}))

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # its death shows when the answer is read
            self.connection.send(message)


def _end(popen: "subprocess.Popen[bytes]", connection: Connection, copy: Path) -> None:
    with contextlib.suppress(OSError):
        os.killpg(popen.pid, signal.SIGKILL)
    popen.wait()
    connection.close()
    shutil.rmtree(copy, ignore_errors=True)


def _environment() -> dict[str, str]:
    """The worker changes folder, so paths are made absolute."""
    variables = os.environ | {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD}
    variables |= {"VECLIB_MAXIMUM_THREADS": "1", "PYTHONHASHSEED": "0"}
    variables["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    if variables.get("THTS_CACHE"):
        variables["THTS_CACHE"] = str(Path(variables["THTS_CACHE"]).absolute())
    return variables


class Worker:
    def __init__(self, payload: Payload) -> None:
        self.payload = payload
        self._process: _Process | None = None

    def check(self, pair: int) -> Checked:
        answer = self.ask(Check(pair))
        if isinstance(answer, Failed):
            problem, planner, *_ = self.payload.pairs[pair]
            raise InputError(f'Planner "{planner}" on {problem.name}: {answer.message}')
        return answer

    def ask(self, request: Check | Job) -> Any:
        self.send(request)
        while (answer := self.receive()) is None:
            pass
        return answer

    def send(self, request: Check | Job, *, again: bool = False) -> None:
        self._request, self._is_second_try, self._sent_at = request, again, time.monotonic()
        self._running().send(request)

    def fileno(self) -> int:
        """Readable once `receive` need not wait."""
        return self._running().connection.fileno()

    def receive(self) -> Any:
        """The answer, or None if the request has been sent again."""
        process = self._running()
        with contextlib.suppress(EOFError, OSError):
            if isinstance(answer := process.connection.recv(), InputError):
                self.close()
                raise answer
            return answer
        self.close()
        status = process.popen.returncode
        if status in _KILLINGS and not self._is_second_try:
            self.send(self._request, again=True)
            return None
        return Failed(*_cause_of_death(status), time.monotonic() - self._sent_at)

    def close(self) -> None:
        if self._process:
            self._process.end()
            self._process = None

    def _running(self) -> _Process:
        try:
            self._process = self._process or _Process(self.payload)
        except OSError as error:
            raise InputError(f"Cannot start a worker: {error}.") from None
        return self._process


def _cause_of_death(status: int) -> tuple[str, str]:
    if status == -signal.SIGKILL:
        return "out of memory", "Its process was killed twice, as happens when memory runs out."
    if status < 0:
        return "error", f"Its process died: {signal.strsignal(-status)}."
    return "error", f"Its process exited with status {status}."
