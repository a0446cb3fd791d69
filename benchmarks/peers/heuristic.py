"""h-add and the search with it, beside probfd's LRTDP, at unit costs and penalty 500."""

import os
import statistics
from typing import NamedTuple

import thts
from benchmarks.common import ippc
from benchmarks.peers.probfd import number_after, translated
from thts.compiled.entries import Entry, PlugIn, call
from thts.compiled.machine import now
from thts.compiled.records import Record, record
from thts.heuristics.interface import StateBatch

PROBLEMS = [
    ("ex-blocksworld", 4),
    ("ex-blocksworld", 8),
    ("ex-blocksworld", 15),
    ("zenotravel", 5),
    ("blocksworld", 5),
    ("triangle-tireworld", 8),
    ("schedule", 5),
]
SECONDS, REPEATS = 1, 3
LRTDP = (
    f"lrtdp(eval=det(add(cache_estimates=false)),cache=true,max_time={SECONDS},"
    "report_enabled=false)"
)


class Rates(NamedTuple):
    evaluations: float  # for each second spent in the heuristic
    expansions: float  # of distinct states, for each second of the whole search


@record
class Stopwatch(Record):
    heuristic: PlugIn
    seconds: float


@Entry
def _timed_heuristic(stopwatch: Stopwatch, batch: StateBatch) -> None:
    started = now()
    call(stopwatch.heuristic, batch)
    stopwatch.seconds += now() - started


def figures():
    if not os.environ.get("PROBFD"):
        yield "skipped", "PROBFD is not set", ""
        return
    for domain, number in PROBLEMS:
        task = ippc(domain, number)
        with translated(task) as (_, search):
            runs = [(our_rates(task, seed), _probfd_rates(search)) for seed in range(REPEATS)]
        for index, name in enumerate(Rates._fields):
            ours, theirs = (statistics.median(run[side][index] for run in runs) for side in (0, 1))
            figure = f"{ours:,.0f} a second against {theirs:,.0f}: {ours / theirs:.1f}x"
            yield f"{domain} p{number:02}, {name}", figure, "3x"


def our_rates(task, seed):
    """Without a proof, which would go on under h-max."""
    planner = thts.Planner(task, seconds=SECONDS, dead_end_penalty=500, prove=False, seed=seed)
    slot = planner._runner._search.estimates.heuristics[0]
    stopwatch = Stopwatch(heuristic=PlugIn(slot.function, slot.context))
    timed = PlugIn.of(_timed_heuristic, stopwatch)
    slot.function, slot.context = timed.function, timed.context
    seconds, counts = planner.decide(task.initial_state).seconds, planner.counts
    return Rates(counts["evaluations"] / stopwatch.seconds, counts["expanded_states"] / seconds)


def _probfd_rates(search):
    output = search(LRTDP, timeout=60)
    evaluated, goals, expanded, seconds, in_heuristic = (
        number_after(label, output)
        for label in (
            "Evaluated state(s)",
            "Goal state(s)",
            "Backed up state(s)",
            "Actual solver time",
            "Heuristic time",
        )
    )
    return Rates((evaluated - goals) / in_heuristic, expanded / seconds)
