"""Expansions, decisions and new tasks per second."""

import statistics

import asnets
import envs
import thts
from benchmarks.common import exploding, median_seconds, timed


def figures():
    task = exploding(8)
    for label, settings in {
        "default settings": {},
        "published settings": {"exploration": 4, "trials": 30_000},
        "published settings but 1 s": {"exploration": 4, "seconds": 1},
    }.items():
        rate = _distinct_states_per_second(task, algorithm="uct-star", **settings)
        yield f"uct-star, distinct states expanded, p08, {label}", f"{rate:,.0f} a second", "19,000"
    rate = _distinct_states_per_second(task)
    yield "auto, distinct states expanded, p08", f"{rate:,.0f} a second", ""
    rate = _distinct_states_per_second(task, forgetting="always")
    yield "the same if forgetting has no probation", f"{rate:,.0f} a second", ""

    yield (
        "new 10-block task with its prior wired",
        f"{_new_task_seconds(task) * 1e3:.1f} ms",
        "50 ms",
    )
    small = exploding(1)
    planner = thts.Planner(small)
    seconds = median_seconds(lambda: planner.decide(small.initial_state), 1000)
    yield "decide on a solved state", f"{seconds * 1e6:.1f} µs", ""


def _distinct_states_per_second(task, **settings):
    """Over the first decision of 30 planners together."""
    states = seconds = 0
    for seed in range(30):
        planner = thts.Planner(task, seed=seed, **settings)
        seconds += planner.decide(task.initial_state).seconds
        states += planner.counts["expanded_states"]
    return states / seconds


def _new_task_seconds(task):
    prior, seconds = asnets.untrained_prior(task), []
    for seed in range(20):
        other = envs.load("exploding-blocks:10", seed)
        parts = {
            "objects": dict.fromkeys(other.problem.objects, "block"),
            "init": other.atoms(other.initial_state),
            "goal": [str(literal.atom) for literal in other.problem.goal.parts],
        }
        seconds.append(
            timed(lambda parts=parts: thts.Planner(task.replace(**parts), prior=prior))[0]
        )
    return statistics.median(seconds)
