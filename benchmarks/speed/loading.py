"""Loading the competition's problems at their own costs, and how that grows with their size."""

import statistics
import warnings
from typing import NamedTuple

import envs
import thts
from benchmarks.common import alone, ippc, ippc_problems, peak_megabytes, timed
from thts.ppddl import PPDDLWarning


class Load(NamedTuple):
    seconds: float
    megabytes: float  # the peak, above what the process held before
    size: int  # nodes and literals of the operator tables
    refusal: str = ""


def figures():
    warnings.simplefilter("ignore", PPDDLWarning)
    thts.Planner(ippc("blocksworld", 1))  # imports and compiling are not timed
    loads = {f"{d} p{n:02}": alone(_measure, ippc, d, n, False) for d, n in ippc_problems()}
    loaded = {name: load for name, load in loads.items() if not load.refusal}
    yield "problems that load", f"{len(loaded)} of {len(loads)}", "127 of 130"
    median = statistics.median(load.seconds for load in loaded.values())
    yield "median time", f"{median:.3f} s", "0.1 s"
    for name in sorted(loaded, key=lambda name: -loaded[name].seconds)[:4]:
        yield f"among the slowest, {name}", _spent(loaded[name]), "30 s, 4,000 MB"
    largest = max(loaded, key=lambda name: loaded[name].megabytes)
    yield f"most memory, {largest}", _spent(loaded[largest]), "30 s, 4,000 MB"
    for name, load in loads.items():
        if load.refusal:
            yield f"refused, {name}", f"{_spent(load)}: {load.refusal}", "5 s, 1,000 MB"

    for name, (make, small, large) in _GROWTH.items():
        # The quickest of three, since the small loads are short enough to be noisy.
        before, after = (
            min(alone(_measure, make, *size) for _ in range(3)) for size in (small, large)
        )
        size, seconds, memory = (after[i] / before[i] for i in (2, 0, 1))
        figure = f"{size:.1f} times the ground size takes {seconds:.1f} times the time "
        figure += f"and {memory:.1f} times the memory ({_spent(after)})"
        yield f"growth, {name}", figure, "no faster than the size"

    for domain, number in _LARGE_GOAL_PROBLEMS:
        figure = _spent(alone(_measure_planner, domain, number))
        yield f"making a planner, {domain} p{number:02}", figure, None


_GROWTH = {
    "Rectangle p09 to p13": (
        ippc,
        ("rectangle-tireworld", 9, False),
        ("rectangle-tireworld", 13, False),
    ),
    "SysAdmin p11 to p13": (ippc, ("sysAdmin-SLP", 11, False), ("sysAdmin-SLP", 13, False)),
    "Tireworld 20 to 64": (envs.load, ("tireworld:20",), ("tireworld:64",)),
    "Exploding Blocksworld 50 to 160": (
        envs.load,
        ("exploding-blocks:50",),
        ("exploding-blocks:160",),
    ),
    "CosaNostra 300 to 3,000": (envs.load, ("cosanostra:300",), ("cosanostra:3000",)),
}
_LARGE_GOAL_PROBLEMS = [("rectangle-tireworld", 14), ("zenotravel", 15), ("blocksworld", 15)]


def _spent(load):
    return f"{load.seconds:.2f} s, {load.megabytes:,.0f} MB"


def _measure(make, *arguments):
    def attempt():
        try:
            tables = make(*arguments).operators
        except thts.InputError as error:
            return 0, str(error)
        return len(tables.kind) + len(tables.tests) + len(tables.changes), ""

    before = peak_megabytes()
    seconds, result = timed(attempt)
    return Load(seconds, peak_megabytes() - before, *result)


def _measure_planner(domain, number):
    before = peak_megabytes()
    task = ippc(domain, number, False)
    return Load(timed(lambda: thts.Planner(task))[0], peak_megabytes() - before, 0)
