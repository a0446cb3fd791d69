"""The public problems, and ways to play and to time."""

import functools
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import asnets
import thts

ROOT = Path(__file__).parents[1]
FOLDER = Path(os.environ["THTS_BENCHMARKS"])


def ippc_files(domain, number):
    folder = FOLDER / "ippc2008" / domain
    return [*folder.glob("domain.pddl"), *folder.glob(f"p{number:02}*")]


def ippc_problems():
    files = sorted(FOLDER.glob("ippc2008/*/p[0-9][0-9]*"))
    return [(file.parent.name, int(file.name[1:3])) for file in files]


def ippc(domain, number, unit_costs=True):
    return thts.load(*ippc_files(domain, number), unit_costs=unit_costs)


def exploding(number):
    return ippc("ex-blocksworld", number)


def cosanostra(size):
    folder = FOLDER / "cosanostra"
    return thts.load(folder / "domain.pddl", folder / f"cosanostra-n{size}.pddl")


def tireworld(size):
    folder = FOLDER / "little-thiebaux"
    problems = folder / f"triangle-tire-{size if size > 5 else 'small'}.pddl"
    return thts.load(folder / "triangle-tire.pddl", problems, problem=f"triangle-tire-{size}")


@functools.cache
def trained(name, seed=0, **settings):
    """From the bundled domain's config. It is kept in `build/`; delete it there to train afresh."""
    pairs = [f"{key}={value}" for key, value in settings.items()]
    out = ROOT / "build" / f"{'-'.join([name, str(seed), *pairs])}.safetensors"
    if not out.exists():
        out.parent.mkdir(exist_ok=True)
        draft, config = out.with_suffix(".training"), ROOT / "configs" / "train" / f"{name}.toml"
        flags = [f"--config={config}", f"--out={draft}", f"--seed={seed}"]
        flags += [f"--set={pair}" for pair in pairs]
        subprocess.run([sys.executable, "-m", "thts_lab", "train", *flags], check=True)
        draft.rename(out)
    return asnets.load(out)


@functools.cache
def cosanostra_prior():
    return asnets.train(map(cosanostra, range(1, 6)), progress=False)


def seed_of(task, round_number):
    return sum(map(ord, task.name)) * 10_000 + round_number


def play(task, rounds, step_limit=10_000, **settings):
    """A new planner each round, and other random numbers for each problem."""
    return [
        thts.play(
            thts.Planner(task, seed=n, **settings), seed=seed_of(task, n), step_limit=step_limit
        )
        for n in range(rounds)
    ]


def wins(rounds):
    costs = [result.cost for result in rounds if result.goal]
    mean = f" at mean cost {statistics.fmean(costs):g}" if costs else ""
    return f"{len(costs)} of {len(rounds)}{mean}"


def timed(work):
    """The seconds it took, and its result."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def measured(*arguments):
    """Of the command `thts`: its seconds, its peak megabytes, and what it printed."""
    # A child's peak memory counts its parent's, so a small process must stand between.
    between = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [sys.executable, "-c", between, sys.executable, "-m", "thts_lab", *map(str, arguments)]
    seconds, out = timed(lambda: subprocess.check_output(line, cwd=ROOT, text=True))
    printed, _, kilobytes = out.rstrip().rpartition("\n")
    return seconds, int(kilobytes) * 1024 / 1e6, printed


def median_seconds(work, repeats):
    return statistics.median(timed(work)[0] for _ in range(repeats))


def alone(work, *arguments):
    """In a process of its own, since a peak of memory never comes down."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *arguments).result()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
