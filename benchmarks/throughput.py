"""Expansions, network evaluations and new tasks per second."""

import random
import statistics

import numpy as np
import torch

import asnets
import envs
import thts
from benchmarks.common import cosanostra, exploding, median_seconds, timed, tireworld
from thts.search.context import PriorRequest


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

    torch.set_num_threads(1)
    for problem in (task, exploding(15), cosanostra(15), tireworld(20)):
        compiled, eager = _network_seconds(problem)
        figure = (
            f"{compiled * 1e6:.1f} µs; eager torch {eager * 1e6:,.0f} µs, {eager / compiled:.0f}x"
        )
        yield f"network, one state, {problem.name}", figure, "100 µs, 25x" * (problem is task)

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


def _network_seconds(task):
    """Features included, on different states of random walks."""
    rng, states = random.Random(0), []
    while len(states) < 200:
        state = task.initial_state
        for _ in range(20):
            if actions := task.applicable(state):
                if len(actions) > 1 and thts.estimate(task, [state])[0] < np.inf:
                    states.append(state)
                state, _ = task.sample(state, rng.choice(actions), rng)
    prior = asnets.untrained_prior(task)
    compiled, eager = prior.bind(task).plug_in, prior.bind(task, "cpu").evaluate
    requests = []
    for state in states:
        actions = [action.index for action in task.applicable(state)]
        words = np.frombuffer(state.bits, np.int64).copy()
        requests.append(PriorRequest(state=words, actions=actions, probabilities=actions))
    return (
        median_seconds(lambda: [compiled(request) for request in requests], 9) / len(states),
        median_seconds(lambda: [eager(r.state[None]) for r in requests], 3) / len(states),
    )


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
