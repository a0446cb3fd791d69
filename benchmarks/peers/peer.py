"""`solve` beside probfd, at unit costs and penalty 500."""

import os
from functools import partial
from statistics import geometric_mean

import thts
from benchmarks.common import cosanostra, ippc, timed
from benchmarks.peers.probfd import number_after, translated

PROBLEMS = {
    f"{domain} p{number:02}": partial(ippc, domain, number)
    for domain, numbers in {
        "ex-blocksworld": range(1, 10),
        "triangle-tireworld": range(1, 6),
        "zenotravel": (1, 2, 4),
        "schedule": range(1, 5),
        "rectangle-tireworld": (1, 5),
        "blocksworld": (1,),
    }.items()
    for number in numbers
} | {f"cosanostra {size}": partial(cosanostra, size) for size in (3, 5, 8, 10)}

HEURISTICS = [
    "ppdbs()",
    "det(hmax())",
    "ppdbs(patterns=classical_generator(generator=systematic(3)))",
    "det(lmcut())",
]
SETTINGS = [f"{a}(eval={h},cache=true)" for h in HEURISTICS for a in ("hdp", "ilao", "lrtdp")]
SECONDS = 40


def figures():
    if not os.environ.get("PROBFD"):
        yield "skipped", "PROBFD is not set", ""
        return
    thts.solve(cosanostra(8))  # large enough to load all the compiled code
    rows = []
    for name, load in PROBLEMS.items():
        loading, task = min((timed(load) for _ in range(3)), key=lambda run: run[0])
        solving, solution = timed(partial(thts.solve, task, dead_end_penalty=500))
        translating, searching, setting, value = _run_probfd(task)
        if not solution.optimal or (value is not None and abs(value - solution.value) > 0.01):
            raise RuntimeError(f"{name}: we give {solution}, and probfd gives {value}")
        whole = (translating + searching) / (loading + solving)
        rows.append((searching, searching / solving, whole))
        figure = f"{solving:.4f} s against {searching:.4f} s by {setting}: {rows[-1][1]:.1f}x"
        yield name, f"{figure}; from the files {whole:.1f}x", ""
    slow = [ratio for seconds, ratio, _ in rows if seconds > 1]
    yield (
        f"least speed-up on the {len(slow)} where probfd needs over 1 s",
        f"{min(slow):.1f}x",
        "2x",
    )
    yield "geometric mean on those", f"{geometric_mean(slow):.1f}x", ""
    for label, column in (("search alone", 1), ("from the files", 2)):
        mean = geometric_mean(row[column] for row in rows)
        yield f"geometric mean of all {len(rows)}, {label}", f"{mean:.1f}x", "10x"


def _run_probfd(task):
    """Seconds translating and searching, the fastest setting for this problem, and the value."""
    with translated(task) as (translating, search):
        best = SECONDS, "no setting, in time", None
        for setting in SETTINGS:
            output = search(setting, timeout=best[0] + 0.1)
            # Some heuristics refuse conditional effects, and then there is no value.
            if (value := number_after("Value computed for s0", output)) is not None:
                run = number_after("Total time", output), setting, value
                best = min(best, run, key=lambda run: run[0])
    return translating, *best
