"""A real Dask scheduler and real workers, on loopback."""

import json
import pickle
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.thts_lab.experiments.support import (
    PATIENCE,
    experiment,
    has_ended,
    rows,
    started,
    stopped_player,
    timeless,
    wait_until,
    write_inputs,
)
from thts.errors import InputError
from thts_lab.experiments.workers.messages import Job, Payload
from thts_lab.experiments.workers.process_pool import ProcessPool

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@contextmanager
def cluster(folder, **variables):
    """Gives the scheduler's address, and a function that adds a worker."""
    file = folder / "scheduler.json"
    variables |= {"DASK_LOGGING__DISTRIBUTED": "error", "TMPDIR": str(folder)}
    with ExitStack() as stack:

        def start(program, *flags):
            module = f"distributed.cli.dask_{program}"
            return stack.enter_context(started(module, *LOOPBACK, *flags, **variables))

        start("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        yield address, lambda: start("worker", address, "--no-nanny", "--nthreads=1")


def test_killing_a_worker_loses_and_repeats_no_row(folder, expected, tmp_path_factory):
    write_inputs(folder)
    far = tmp_path_factory.mktemp("cluster")
    with (
        cluster(far, STOP_FILE=str(far / "stop")) as (address, add_worker),
        experiment(f"config.toml --out out --scheduler {address}") as process,
    ):
        while "no workers" not in (line := process.stderr.readline()):
            assert line
        for path in [*folder.glob("*.py"), *folder.glob("*.pddl")]:  # no shared disk
            path.unlink()
        workers = {worker.pid: worker for worker in (add_worker(), add_worker())}
        player = stopped_player(far / "stop", process)
        assert len(rows("out/rounds.csv")) < len(expected)
        workers.pop(player.ppid()).kill()
        _, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, err
        (survivor,) = workers
        wait_until(lambda: has_ended(player) and not psutil.Process(survivor).children())
    assert timeless("out") == expected
    assert len(json.loads((folder / "out/experiment.json").read_text())["hardware"]) == 1


def test_a_round_that_always_kills_its_worker_is_recorded(folder, tmp_path_factory):
    (folder / "deadly.py").write_text(
        "import os, time\ndef guess(state):\n    os.kill(os.getppid(), 9)\n    time.sleep(99)\n"
    )
    (folder / "config.toml").write_text(
        'rounds = 1\nproblems = "cosanostra:2"\npolicies.net = "pizza.safetensors"\n'
        'planners.net = { algorithm = "policy", policy = "net" }\n'
        'planners.deadly.heuristic = "deadly.py:guess"\n'
    )
    impatient = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with cluster(tmp_path_factory.mktemp("cluster"), **impatient) as (address, add_worker):
        add_worker(), add_worker()
        with experiment(f"config.toml --out out --scheduler {address}") as process:
            _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, err
    found = {row["planner"]: (row["ending"], row["cost"]) for row in rows("out/rounds.csv")}
    assert found == {"net": ("goal", "10.0"), "deadly": ("error", "")}


def test_a_missing_extra_is_named(command, folder, monkeypatch):
    write_inputs(folder)
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = command("experiment config.toml --out out --scheduler tcp://127.0.0.1:0")
    assert (status, "[dask]" in err, (folder / "out").exists()) == (2, True, False)


def test_a_worker_with_another_version_plays_nothing(folder):
    pool = ProcessPool(pickle.dumps(Payload("0.0.0", [], {}, {}, [], folder)))
    with pytest.raises(InputError, match=r"this is 0\.0\.0"):
        pool.play([Job(0, 0, 1)], 1)
