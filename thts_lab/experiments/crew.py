"""What runs on a Dask worker: it plays batches of jobs, in a process for each of its threads."""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from thts.errors import InputError
from thts_lab.experiments.fingerprints import own_version
from thts_lab.experiments.kit import Job, Kit, Outcome
from thts_lab.experiments.machine import this_machine
from thts_lab.experiments.reading import within
from thts_lab.experiments.worker import Worker
from thts_lab.results import Machine


class Crew:
    """It is a task's result, so Dask carries it to each worker, and drops it when the run is over.

    Its processes end with it.
    """

    def __init__(self, pickled_kit: bytes) -> None:
        self._pickled_kit = pickled_kit  # as bytes, which Dask does not search for tasks
        self._idle: list[Worker] = []

    def __reduce__(self) -> tuple[type["Crew"], tuple[bytes]]:
        return Crew, (self._pickled_kit,)

    @cached_property
    def _kit(self) -> Kit:
        kit = pickle.loads(self._pickled_kit)
        if kit.version != own_version():
            raise InputError(f"A worker has thts {own_version()}, and this is {kit.version}.")
        return kit

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = Worker(self._kit)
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
