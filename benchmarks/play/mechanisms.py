"""What each of `auto`'s mechanisms is worth, by leaving it out.

A step's budget is counted work, so the figures repeat, and a mechanism that never acts shows as 0.
"""

import contextlib
import math
import random
import runpy
import statistics
import warnings
from typing import NamedTuple
from unittest import mock

import asnets
import envs
import thts
from asnets.training.walks import Walker
from benchmarks.common import FOLDER, ippc, trained
from benchmarks.play.trust import inverted
from thts.search import runner
from thts.search.common.constants import TUNING
from thts.search.common.meter import DONE
from thts.search.loop import RUN_TRIALS, run

WORK_PER_STEP = 1_500_000  # about 0.02 s
GOAL_STEPS, REWARD_STEPS = 400, 30
SEEDS = range(4)
IPPC = {
    "blocksworld": (2, 5, 12),
    "boxworld": (2, 5, 8),
    "ex-blocksworld": (2, 4, 6, 8, 10, 11, 13),
    "rectangle-tireworld": (5, 11),
    "schedule": (2, 4),
    "search-and-rescue": (2, 5, 8),
    "sysAdmin-SLP": (2, 4),
    "triangle-tireworld": (2, 5, 10),
    "zenotravel": (2, 4, 5, 6),
}

# Each is a change of settings, or of constants.
UNGUIDED = {
    "dives": {"dive_share": 0},
    "random dives": {"random_length": 0},
    "shrinking dives": {"shrinking": 1},
    "restarts": {"restarts": 0},
    "revisits": {"revisits": 0},
    "traversals": {"traversals": False},
    "the change to h-FF": {"second_heuristic": False},
    "the heuristic's weight": {"largest_weight": 1},
    "a modest first penalty": {"penalty_per_action_cost": 1e9},
    "stages of optimism": {"first_optimism": 1},
    "the proof": {"prove": False},
    "retries": {"retries": False},
    "a cost for free actions": {"free_action_cost": 0},
    "forgetting": {"forgetting": "never"},
    "its probation": {"forgetting": "always"},
}
GUIDED = {
    "lengths by the heuristic": {"prior_length_per_step": 0},
    "sampling only liked actions": {"liked": 0},
    "the least promise": {"least_promise": 1e-300},
    "marking down a stop short": {"stopping_short": 1},
    "the clean slate": {"clean_slate": False},
}


class Outcome(NamedTuple):
    chance: float  # of the goal
    cost: float  # if it got there; in a reward problem, minus the reward
    work: int
    is_proved: bool


def unguided_cases():
    for domain, numbers in IPPC.items():
        for number in numbers:
            yield f"{domain} p{number:02}", ippc(domain, number, unit_costs=False), None
    for spec in "stack-blocks:14", "cosanostra:8":
        yield spec, envs.load(spec), None
    if (folder := FOLDER.parent / "domains").exists():
        generators = runpy.run_path(str(folder / "problems.py"))
        sizes = {"warehouse": (4, 6, 8), "rover": (4, 6, 8), "maintenance": (4, 7)}
        for name in sizes:
            for size in sizes[name]:
                text = (folder / f"{name}.pddl").read_text() + generators[name](size)
                yield f"{name} {size}", thts.loads(text), None


def guided_cases():
    for spec in (
        "cosanostra:14",
        "cosanostra-one-way:15",
        "slippery-blocks:12",
        "exploding-blocks:14",
    ):
        task, good = envs.load(spec, seed=5), trained(spec.partition(":")[0])
        priors = {
            "good": good,
            "untrained": asnets.untrained_prior(task),
            "inverted": inverted(good),
        }
        yield from ((f"{spec} {kind}", task, prior) for kind, prior in priors.items())
    yield "cosanostra:100", envs.load("cosanostra:100"), trained("cosanostra")


def decide(planner, state):
    limit = planner.queries.work + WORK_PER_STEP

    def limited(search, jobs):
        search.meter.pause_at_work = limit
        status = run(search, jobs)
        return DONE if jobs == RUN_TRIALS and search.meter.work >= limit else status

    with mock.patch.object(runner, "run", limited):
        return planner.decide(state, trials=10**9)


def play(task, seed, **settings):
    """Outcomes that are plain dead ends are skipped, and count against the round's chance."""
    planner, rng = thts.Planner(task, seed=seed, **settings), random.Random(seed)
    walker = None if task.discounted else Walker(task, "relaxed-plan")
    state, chance, cost, is_proved = task.sample_initial(rng), 1.0, 0.0, False
    for step in range(REWARD_STEPS if task.discounted else GOAL_STEPS):
        decision = decide(planner, state)
        is_proved |= step == 0 and decision.optimal
        if decision.action is None or decision.dead_end or chance < 0.01:
            break
        if walker:
            state, price, survival = walker.step(state, decision.action, rng)
            chance, cost = chance * survival, cost + price
        else:
            state, price = task.sample(state, decision.action, rng)
            cost += 0.99**step * (price - task.goal_reward * task.is_goal(state))
    chance *= not task.discounted and task.is_goal(state)
    return Outcome(chance, cost, 1 + planner.queries.work, is_proved)


def outcomes(cases, changes):
    constants = {name: value for name, value in changes.items() if name in TUNING.defaults}
    settings = {name: value for name, value in changes.items() if name not in constants}
    with contextlib.ExitStack() as stack:
        for name, value in constants.items():
            stack.callback(setattr, TUNING, name, getattr(TUNING, name))
            setattr(TUNING, name, value)
        return [
            play(task, seed, prior=prior, **settings) for _, task, prior in cases for seed in SEEDS
        ]


def _mean(values):
    values = list(values) or [0.0]
    return f"{statistics.fmean(values):+.1%} ± {statistics.pstdev(values) / len(values) ** 0.5:.1%}"


def compared(cases, full, without):
    rows = list(zip((task for _, task, _ in cases for _ in SEEDS), full, without, strict=True))
    goals = [(a, b) for task, a, b in rows if not task.discounted]
    rewards = [(a.cost, b.cost) for task, a, b in rows if task.discounted and (a.cost or b.cost)]
    won = [(a.cost, b.cost) for a, b in goals if a.chance * b.chance * a.cost * b.cost]
    return (
        f"goals {_mean(b.chance - a.chance for a, b in goals)}; "
        f"cost {_mean(math.log(b / a) for a, b in won)}; "
        f"reward {_mean((a - b) / max(abs(a), abs(b)) for a, b in rewards)}; "
        f"work {_mean(math.log(b.work / a.work) for _, a, b in rows)}; "
        f"proofs {sum(b.is_proved - a.is_proved for _, a, b in rows):+}"
    )


def figures():
    warnings.simplefilter("ignore")
    for make_cases, mechanisms in (unguided_cases, UNGUIDED), (guided_cases, GUIDED):
        cases = list(make_cases())
        full = outcomes(cases, {})
        for name, changes in mechanisms.items():
            yield f"without {name}", compared(cases, full, outcomes(cases, changes)), ""
