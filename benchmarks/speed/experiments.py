"""`thts experiment`: two workers against one, and what it adds to a short round."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import envs
from benchmarks.common import play, timed

LONG = """
rounds = 60
step_limit = 100
problems = ["exploding-blocks:6-8"]
planners.uct-star = { algorithm = "uct-star", trials = 10_000 }
"""
SHORT_ROUNDS = 5000
SHORT = f"""
rounds = {SHORT_ROUNDS}
problems = ["cosanostra:1"]
planners.auto.trials = 10
"""


def seconds(config, cores, *flags):
    """Of the whole command, with a worker on each of `cores`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.toml").write_text(config)
        line = [sys.executable, "-m", "thts_lab", "experiment", f"{folder}/config.toml", *flags]
        line += [f"--out={folder}/out", f"--workers={len(cores)}"]
        return timed(
            lambda: subprocess.run(
                line,
                check=True,
                capture_output=True,
                preexec_fn=lambda: os.sched_setaffinity(0, cores),
            )
        )[0]


def figures():
    cores = sorted(os.sched_getaffinity(os.getppid()))[-2:]  # this process is pinned to one
    one = cores[-1:]
    for config in (LONG, SHORT):
        seconds(config, one, "--rounds=1")  # so that nothing timed compiles
    start = seconds(SHORT, one, "--rounds=1")
    yield "starting, checking and one round", f"{start:.1f} s", ""

    whole, task = seconds(SHORT, one), envs.load("cosanostra:1")
    play(task, 1, trials=10)
    loop, _ = timed(lambda: play(task, SHORT_ROUNDS, trials=10))
    each, plain = (1000 * total / SHORT_ROUNDS for total in (whole - start, loop))
    yield "a short round", f"{each:.2f} ms, and {plain:.2f} ms in a plain loop", ""

    if len(cores) == 2:
        for name, config, alone in (("long", LONG, seconds(LONG, one)), ("short", SHORT, whole)):
            both, apart = seconds(config, cores), _two_at_once(config, cores)
            figure = (
                f"{alone / both:.2f} times as fast ({alone:.1f} s and {both:.1f} s); "
                f"two separate runs at once do {2 * alone / apart:.2f} times the work"
            )
            yield f"2 workers against 1, {name} rounds", figure, "1.8" * (name == "long")


def _two_at_once(config, cores):
    """What the machine allows: its cores may share a cache, or be threads of one."""
    with ThreadPoolExecutor() as pool:
        return fmean(pool.map(lambda core: seconds(config, [core]), cores))
