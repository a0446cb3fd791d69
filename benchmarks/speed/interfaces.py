"""Everything that users call, from Python and the command line, on a tiny to a huge problem."""

import random
import tempfile
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import asnets
import envs
import thts
from benchmarks.common import measured, median_seconds, timed
from benchmarks.speed.couriers import couriers

SIZES = (1, 2, 3), (3, 10, 20), (10, 100, 300)  # vans, parcels and towns


def figures():
    lessons = [thts.loads(couriers(1 + n % 2, 1 + n // 2, 3 + n, n)) for n in range(5)]
    seconds, prior = timed(partial(asnets.train, lessons, progress=False))
    yield "asnets.train on five small problems", _shown(seconds), ""
    columns = [dict(_timings(size, prior)) for size in (SIZES[0], *SIZES)][1:]  # the first warms up
    counts = (thts.loads(couriers(*size)).operators.action_count for size in SIZES)
    yield "ground actions", " | ".join(f"{count:,}" for count in counts), ""
    for name in columns[0]:
        yield name, " | ".join(_shown(column.get(name)) for column in columns), ""


def _shown(seconds):
    if seconds is None:
        return ""
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * s >= 1)
    return f"{seconds * scale:.3g} {unit}"


def _timings(size, prior):
    with tempfile.TemporaryDirectory() as name:
        file, policy = Path(name) / "couriers.pddl", Path(name) / "couriers.safetensors"
        file.write_text(couriers(*size))
        prior.save(policy)
        seconds, task = timed(partial(thts.load, file))
        yield "thts.load", seconds
        yield from _of_task(task)
        yield from _of_planners(task, prior)
        yield from _of_environment(task)
        one_step = "plan", file, "--step-limit=1", "--rounds=1"
        yield "thts inspect", measured("inspect", file)[0]
        yield "thts plan, one step", measured(*one_step)[0]
        yield "  with a policy", measured(*one_step, "--policy", policy)[0]
        if size == SIZES[0]:
            yield "thts.solve", median_seconds(partial(thts.solve, task), 5)
            yield "thts solve", measured("solve", file)[0]


def _of_task(task):
    state, rng = task.initial_state, random.Random(0)
    atoms, action = task.atoms(state), task.applicable(state)[0]
    for name, work in {
        "task.state": partial(task.state, atoms),
        "task.atoms": partial(task.atoms, state),
        "task.applicable": partial(task.applicable, state),
        "task.successors": partial(task.successors, state, action),
        "task.sample": partial(task.sample, state, action, rng),
        "task.replace": partial(task.replace, init=state),
        "thts.estimate": partial(thts.estimate, task, [state]),
    }.items():
        yield name, median_seconds(work, 3 if name == "task.replace" else 9)


def _of_planners(task, prior):
    for label, guide in {"": None, " with a prior": prior}.items():
        make = partial(thts.Planner, task, prior=guide, seed=0)
        seconds, planner = timed(make)
        yield f"the first Planner{label}", seconds
        yield f"another Planner{label}", median_seconds(make, 3)
        yield f"decide at 0.1 s{label}", timed(partial(planner.decide, task.initial_state))[0]
    yield (
        "prior.policy, one state",
        median_seconds(partial(prior.policy(task), task.initial_state), 5),
    )


def _of_environment(task):
    seconds, env = timed(partial(gymnasium.make, "envs:thts/PPDDL-v0", problem=task))
    yield "gymnasium.make", seconds
    observation, info = env.reset(seed=0)
    seconds, agent = timed(partial(envs.Agent, env, seconds=0, seed=0))
    yield "envs.Agent", seconds
    yield "agent.act at 0 s", median_seconds(partial(agent.act, observation), 9)
    steps = []
    for _ in range(21):
        action = np.flatnonzero(info["action_mask"])[0]
        seconds, (_, _, terminated, _, info) = timed(partial(env.step, action))
        info = env.reset()[1] if terminated else info
        steps.append(seconds)
    yield "env.step", np.median(steps)
