"""How fast a search expands states against a hostile nature, beside the precise search."""

import thts
from benchmarks.common import cosanostra, exploding, ippc

MARGIN = 0.05
PLANNERS = 10


def figures():
    tasks = [exploding(8), exploding(15), cosanostra(15), ippc("blocksworld", 5)]
    tasks += [ippc("schedule", 5), *(ippc("sysAdmin-SLP", n, unit_costs=False) for n in (2, 5))]
    for task in tasks:
        for algorithm in ("auto", "uct-star"):
            precise, imprecise = (
                _expansions_per_second(each, algorithm)
                for each in (task, task.replace(widen=MARGIN))
            )
            figure = f"{imprecise:,.0f} against {precise:,.0f} a second: {imprecise / precise:.2f}"
            yield f"{algorithm}, {task.name}", figure, "0.5"


def _expansions_per_second(task, algorithm):
    expansions = seconds = 0
    for seed in range(PLANNERS):
        planner = thts.Planner(task, algorithm=algorithm, seconds=0.1, seed=seed)
        seconds += planner.decide(task.initial_state).seconds
        expansions += planner.counts["expansions"]
    return expansions / seconds
