"""How time and memory grow with ten times the trials, states or ground actions."""

import math

import asnets
import envs
import thts
from benchmarks.common import alone, exploding, peak_megabytes, timed
from benchmarks.speed.couriers import couriers


def figures():
    small = thts.loads(couriers(1, 1, 2))
    thts.solve(small), thts.Planner(small, prior=asnets.untrained_prior(small))  # not timed
    for name, (work, arguments) in CASES.items():
        runs = (min(alone(_measure, work, *given) for _ in range(3)) for given in arguments)
        before, after = runs
        seconds, memory, size = (late / early for early, late in zip(before, after, strict=True))
        seconds, memory = (growth ** (1 / math.log10(size)) for growth in (seconds, memory))
        figure = f"{seconds:.1f} times the time and {memory:.1f} times the memory a tenfold, "
        figure += f"from {before[2]:,} to {after[2]:,} ({after[0]:.2f} s, {after[1]:,.0f} MB)"
        yield name, figure, "12 times"


def _measure(prepare, *arguments):
    work = prepare(*arguments)
    before = peak_megabytes()
    seconds, size = timed(work)
    return seconds, peak_megabytes() - before, size


def _trials(algorithm, trials):
    task = exploding(15)
    planner = thts.Planner(task, algorithm=algorithm, trials=trials, seed=0)
    return lambda: planner.decide(task.initial_state).trials


def _solved_states(spec):
    task = envs.load(spec) if isinstance(spec, str) else thts.loads(couriers(*spec))
    return lambda: thts.solve(task).counts["expansions"]


def _first_decision(size, guided):
    def work():
        task = thts.loads(text)
        prior = asnets.untrained_prior(task) if guided else None
        thts.Planner(task, prior=prior, trials=0).decide(task.initial_state)
        return task.operators.action_count

    text = couriers(*size)
    return work


CASES = {
    "trials of auto, Exploding p15": (_trials, [("auto", 10_000), ("auto", 100_000)]),
    "trials of uct-star": (_trials, [("uct-star", 20_000), ("uct-star", 200_000)]),
    "trials of uct": (_trials, [("uct", 10_000), ("uct", 100_000)]),
    "states of solve, CosaNostra": (_solved_states, [("cosanostra:8",), ("cosanostra:11",)]),
    "states of solve, couriers": (_solved_states, [((1, 4, 10),), ((1, 5, 10),)]),
    "ground actions, from the text to a first decision": (
        _first_decision,
        [((5, 50, 100), False), ((5, 160, 320), False)],
    ),
    "the same with a prior": (_first_decision, [((5, 50, 100), True), ((5, 160, 320), True)]),
}
