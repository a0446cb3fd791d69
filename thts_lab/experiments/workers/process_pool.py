"""What runs on a Dask worker: it plays batches of jobs, in a process for each of its threads."""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from thts.errors import InputError
from thts_lab.experiments.config.parsing import within
from thts_lab.experiments.fingerprints import own_version
from thts_lab.experiments.workers.hardware import this_machine
from thts_lab.experiments.workers.messages import Job, Outcome, Payload
from thts_lab.experiments.workers.worker import Worker
from thts_lab.results import Machine


class ProcessPool:
    """It is a task's result, so Dask carries it to each worker, and drops it when the run is over.

    Its processes end with it.
    """

    def __init__(self, pickled_payload: bytes) -> None:
        self._pickled_payload = pickled_payload  # as bytes, which Dask does not search for tasks
        self._idle: list[Worker] = []

    def __reduce__(self) -> tuple[type["ProcessPool"], tuple[bytes]]:
        return ProcessPool, (self._pickled_payload,)

    @cached_property
    def _payload(self) -> Payload:
        payload = pickle.loads(self._pickled_payload)
        if payload.version != own_version():
            raise InputError(f"A worker has thts {own_version()}, and this is {payload.version}.")
        return payload

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = Worker(self._payload)
        yield worker
        self._idle.append(worker)

    def check(self, pairs: list[int]) -> None:
        with within("On the cluster"), self._worker() as worker:
            for pair in pairs:
                worker.check(pair)

    def play(self, jobs: list[Job], seconds: float) -> tuple[list[Outcome], Machine]:
        """It starts no job after `seconds`, so the outcomes may be those of the first few."""
        deadline, outcomes = time.monotonic() + seconds, []
        with self._worker() as worker:
            for job in jobs:
                outcomes.append(worker.ask(job))
                if time.monotonic() > deadline:
                    break
        return outcomes, this_machine()
