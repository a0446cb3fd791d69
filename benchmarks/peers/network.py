"""The network on one state at a time, beside BLAS and eager torch."""

import random
from collections import Counter
from functools import partial

import numba
import numpy as np
import torch

import asnets
import envs
import thts
from asnets.architecture import WIDTH
from asnets.wiring import wire
from benchmarks.common import cosanostra, exploding, ippc, median_seconds, tireworld
from thts.search.prior import PriorRequest

PROBLEMS = {
    "CosaNostra 15": partial(cosanostra, 15),
    "Exploding p08": partial(exploding, 8),
    "Exploding p15": partial(exploding, 15),
    "Tireworld 20": partial(tireworld, 20),
    "50 exploding blocks": partial(envs.load, "exploding-blocks:50"),
    "Zenotravel p05": partial(ippc, "zenotravel", 5),
}


def figures():
    torch.set_num_threads(1)
    for name, load in PROBLEMS.items():
        task = load()
        prior, states = asnets.untrained_prior(task), walked_states(task, 200)
        ours = compiled_seconds(prior, task, states)
        eager = prior.bind(task, "cpu").evaluate
        in_torch = median_seconds(partial(_each, eager, states[:50, None]), 3) / 50
        figure = f"{ours * 1e6:.1f} µs; torch {in_torch * 1e6:,.0f} µs, {in_torch / ours:.0f}x"
        yield name, figure, ""
        for label, shapes in _matrix_shapes(prior.architecture, wire(task)).items():
            seconds = sum(count * _blas_seconds(*shape) for shape, count in shapes.items())
            rate = sum(2 * count * np.prod(shape) for shape, count in shapes.items()) / seconds
            figure = f"{seconds * 1e6:.1f} µs at {rate / 1e9:.0f} GFLOP/s"
            yield f"  BLAS, {label}", f"{figure}; we take {ours / seconds:.2f} times that", "2"


def walked_states(task, count):
    """[state, word] from random walks: those with a choice, and with the goal in sight."""
    rng, states = random.Random(0), []
    while len(states) < count:
        state = task.initial_state
        for _ in range(20):
            if actions := task.applicable(state):
                if len(actions) > 1 and thts.estimate(task, [state])[0] < np.inf:
                    states.append(state)
                state, _ = task.sample(state, rng.choice(actions), rng)
    return np.array([np.frombuffer(state.bits, np.int64) for state in states[:count]])


def compiled_seconds(prior, task, states):
    """For one state, with its features and the value head."""
    plug_in, requests = prior.bind(task).plug_in, []
    for words in states:
        actions = [action.index for action in task.applicable(thts.State(task, words.tobytes()))]
        requests.append(PriorRequest(state=words, actions=actions, probabilities=actions))
    return median_seconds(partial(_each, plug_in, requests), 9) / len(states)


def _each(function, arguments):
    for argument in arguments:
        function(argument)


def _matrix_shapes(architecture, wiring):
    """Rows, inputs and outputs: as published, and with each link's matrix applied once a port."""
    published, by_port = Counter(), Counter()
    for name, shape in architecture.shapes().items():
        layer, part = name.rsplit("_", 1)
        if part != "own":
            continue
        is_action = layer.startswith("action")
        kinds = wiring.action_schema if is_action else wiring.proposition_predicate
        owners = architecture.link_schemas() if is_action else architecture.link_predicates()
        _, own, outputs = shape
        through_link = architecture.shapes()[f"{layer}_links"][1]
        for kind, units in Counter(kinds.tolist()).items():
            published[units, own + through_link * int((owners == kind).sum()), outputs] += 1
            by_port[units, own, outputs] += own > 0
        for ports in Counter(wiring.port_link.tolist()).values():
            by_port[ports, through_link, outputs] += 1
    return {"as published": +published, "once for each port": +by_port}


@numba.njit
def _multiply(left, right, out, repeats):
    for _ in range(repeats):
        np.dot(left, right, out)


def _blas_seconds(rows, inputs, outputs):
    """SciPy's sgemm, called from compiled code on matrices that stay in the cache."""
    shapes = (rows, inputs), (inputs, outputs), (rows, outputs)
    matrices = [np.ones(shape, np.float32) for shape in shapes]
    repeats = 1 + 200_000 // (rows * WIDTH)
    return median_seconds(partial(_multiply, *matrices, repeats), 5) / repeats
