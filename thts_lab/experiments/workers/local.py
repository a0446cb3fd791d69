"""Playing jobs in processes on this machine."""

from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from typing import Any

from thts_lab.experiments.workers.hardware import this_machine
from thts_lab.experiments.workers.messages import Job, Outcome
from thts_lab.experiments.workers.worker import Worker
from thts_lab.results import Machine

Record = Callable[[Job, Outcome, Machine | None], None]


def play_locally(first: Worker, count: int, jobs: Iterator[Job], record: Record) -> None:
    """`first` is already running, and has compiled for the others."""
    machine = this_machine()
    workers = [first, *(Worker(first.payload) for _ in range(count - 1))]
    busy: dict[Any, Job] = {}

    def employ(worker: Worker) -> None:
        if job := next(jobs, None):
            worker.send(job)
            busy[worker] = job
        else:
            worker.close()

    try:
        for worker in workers:
            employ(worker)
        while busy:
            ready: list[Any] = wait(list(busy))
            for worker in ready:
                if outcome := worker.receive():
                    job = busy.pop(worker)
                    try:
                        employ(worker)  # first, so that it does not wait for the disk
                    finally:
                        record(job, outcome, machine)
    finally:
        for worker in workers:
            worker.close()
