"""Deadlines and the memory cap."""

import random
from pathlib import Path

import numpy as np

import asnets
import thts
from benchmarks.common import cosanostra, cosanostra_prior, exploding, timed, tireworld


def figures():
    blocks, tyres = exploding(15), tireworld(20)
    cases = {
        "Exploding p15": (blocks, {}),
        "Exploding p15, 32 MB cap": (blocks, {"memory": 32}),
        "Exploding p15, prior": (blocks, {"prior": asnets.untrained_prior(blocks)}),
        "Exploding p15, uct-star": (blocks, {"algorithm": "uct-star"}),
        "CosaNostra 95, prior": (cosanostra(95), {"prior": cosanostra_prior()}),
        "Tireworld 20, prior, max-asnet": (
            tyres,
            {"prior": asnets.untrained_prior(tyres), "algorithm": "max-asnet"},
        ),
    }
    for name, (task, settings) in cases.items():
        late = []
        for budget, count in ((0, 200), (0.001, 1000), (0.01, 500), (0.1, 100)):
            planner = thts.Planner(task, seconds=budget, seed=0, **settings)
            late += [seconds - budget for seconds in _decision_times(planner, count)]
        over = sum(seconds > 0.002 for seconds in late)
        figure = f"{np.quantile(late, 0.99) * 1e3:.2f} ms at the 99th percentile, "
        figure += f"{max(late) * 1e3:.2f} ms at most, {over} of {len(late)} over 2 ms"
        yield f"lateness, {name}", figure, "2 ms"

    planner = thts.Planner(blocks, trials=20, memory=256, seed=0)
    seconds, resident, before = [], [], _resident_megabytes()
    for index, spent in enumerate(_decision_times(planner, 100_000), 1):
        seconds.append(spent)
        if index % 100 == 0:
            resident.append(_resident_megabytes() - before)
    peaks = ", ".join(f"{max(part):.0f}" for part in np.split(np.array(resident), 4))
    yield "100,000 decisions of 20 trials, 256 MB cap: peak in each quarter", f"{peaks} MB", "flat"
    first, last = (np.mean(part) * 1e3 for part in (seconds[:1000], seconds[-1000:]))
    yield "their first and last thousand", f"{first:.3f} and {last:.3f} ms each", "no slower"


def _decision_times(planner, count):
    """One planner plays round after round."""
    task, rng = planner.task, random.Random(0)
    state, steps = task.initial_state, 0
    for _ in range(count):
        seconds, decision = timed(lambda state=state: planner.decide(state))
        yield seconds
        state, steps = task.sample(state, decision.action, rng)[0], steps + 1
        if decision.dead_end or steps == 300 or not task.applicable(state):
            state, steps = task.initial_state, 0


def _resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6
