"""Playing jobs on a Dask cluster. Only the command writes rows, so none is written twice."""

import contextlib
import logging
import pickle
import queue
import time
import warnings
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from thts.errors import InputError
from thts_lab.experiments.progress import Progress, say
from thts_lab.experiments.workers.local import Record
from thts_lab.experiments.workers.messages import Failed, Job, Payload
from thts_lab.experiments.workers.process_pool import ProcessPool

_BATCH_SECONDS = 1.0  # Dask takes milliseconds over each task, as do many rounds
_LARGEST_BATCH = 1000
_SECONDS_BETWEEN_POLLS = 0.5
_CONNECTION_SECONDS = 10


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. In a clone of thts, run: pip install '.[dask]'"
        ) from None
    if not address:
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        client = Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    # Dask logs tracebacks for a lost connection, which gets a message of ours.
    with silence_logging_cmgr(logging.CRITICAL), contextlib.closing(client):
        yield client


def play_on_cluster(
    client: Any, payload: Payload, jobs: Iterator[Job], record: Record, progress: Progress
) -> None:
    try:
        _Dispatcher(client, payload, jobs, record, progress).play()
    except InputError:
        raise
    except (Exception, CancelledError) as error:
        if client.status == "running" and not isinstance(error, OSError | CancelledError):
            cause = f"The cluster failed with {error!r}. Does each machine have this thts?"
        else:
            cause = "The Dask scheduler is lost."
        raise InputError(f"{cause} The rows so far are kept; run again to go on.") from None


class _Dispatcher:
    """Keeps one batch on each thread of each worker. Dask moves those of a worker that is lost."""

    def __init__(
        self, client: Any, payload: Payload, jobs: Iterator[Job], record: Record, progress: Progress
    ) -> None:
        self._client, self._jobs, self._record, self._progress = client, jobs, record, progress
        self._returned: deque[Job] = deque()  # they go before the others
        self._running: dict[Any, tuple[str, list[Job]]] = {}
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads: Counter[str] = Counter()  # by worker
        self._load: Counter[str] = Counter()
        self._next_poll, self._has_said_it_waits = 0.0, False
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # only once
            self._pool = client.submit(ProcessPool, pickle.dumps(payload), pure=False)

    def play(self) -> None:
        self._prepare_machines()
        # A batch shares the blame for a death with its neighbours, so each job is then tried alone.
        for job in self._drain():
            self._returned.append(job)
            if self._drain():
                message = "Its Dask worker died every time that it was played."
                self._record(job, Failed("error", message), None)

    def _prepare_machines(self) -> None:
        """Each compiles once, and shows that it has what the plug-ins import."""
        while not self._poll_workers():
            time.sleep(_SECONDS_BETWEEN_POLLS)
        one_on_each = {address.rpartition(":")[0]: address for address in self._threads}
        check = partial(ProcessPool.check, pairs=self._progress.pairs)
        self._client.gather([self._submit(check, address) for address in one_on_each.values()])

    def _drain(self) -> list[Job]:
        """Plays all that is left. Gives the jobs that Dask gave up on, for killing workers."""
        from distributed import KilledWorker

        suspects = []
        while self._running or self._has_jobs():
            for address in (self._poll_workers() - self._load).elements():
                if batch := self._next_batch():
                    work = partial(ProcessPool.play, jobs=batch, seconds=2 * _BATCH_SECONDS)
                    future = self._submit(work, address)
                    self._running[future] = address, batch
                    self._load[address] += 1
                    future.add_done_callback(self._finished.put)
            try:
                future = self._finished.get(timeout=_SECONDS_BETWEEN_POLLS)
            except queue.Empty:
                continue
            address, batch = self._running.pop(future)
            self._load[address] -= 1
            try:
                outcomes, machine = future.result()
            except KilledWorker:
                suspects += batch
                continue
            for job, outcome in zip(batch, outcomes, strict=False):
                self._record(job, outcome, machine)
            self._returned.extendleft(reversed(batch[len(outcomes) :]))
        return suspects

    def _submit(self, method: Any, address: str) -> Any:
        """Left to itself, Dask would crowd the tasks on the workers that have the pool."""
        return self._client.submit(
            method, self._pool, workers=[address], allow_other_workers=True, pure=False
        )

    def _poll_workers(self) -> Counter[str]:
        if time.monotonic() >= self._next_poll:
            self._threads = Counter(self._client.nthreads())
            self._progress.workers = self._threads.total()
            self._next_poll = time.monotonic() + _SECONDS_BETWEEN_POLLS
            if not (self._threads or self._has_said_it_waits):
                say("The cluster has no workers. Waiting for one.")
            self._has_said_it_waits = not self._threads
        return self._threads

    def _has_jobs(self) -> bool:
        if not self._returned and (job := next(self._jobs, None)):
            self._returned.append(job)
        return bool(self._returned)

    def _next_batch(self) -> list[Job]:
        batch: list[Job] = []
        seconds = 0.0
        while seconds < _BATCH_SECONDS and len(batch) < _LARGEST_BATCH and self._has_jobs():
            batch.append(self._returned.popleft())
            seconds += self._progress.pace.mean(batch[-1].pair) or _BATCH_SECONDS
        return batch
