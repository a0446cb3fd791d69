"""Seeded transcripts of the search, to show that a change of structure changes no result.

`python -m tests.transcripts > before.txt`, make the change, run it again, and compare. A line is a
case: a hash of every decision's options, bit for bit, then the planner's counts and work.
"""

import dataclasses
import hashlib
import random
import warnings
from functools import partial

import asnets
import envs
import thts
from tests import faults
from tests.faults.models import Inventory
from tests.oracles.maps import TablePrior, lake
from tests.oracles.random_domains import random_case
from tests.search.test_models import Listed, Sampled, random_moves
from thts.search.presets import PRESETS

TASKS = {
    "goal": lambda: envs.load("exploding-blocks:7"),
    "forgetful": lambda: envs.load("tireworld:4"),
    "deterministic": lambda: envs.load("stack-blocks:6"),
    "cyclic": lambda: faults.load("warehouse", "warehouse-6"),
    "goal reward": lambda: faults.load("goal-reward"),
    "reward": lambda: envs.load("sysadmin:4"),
    "sampled reward": lambda: envs.load("sysadmin:9"),
    "imprecise": lambda: envs.load("slippery-blocks:5", widen=0.05),
    "imprecise with dead ends": lambda: envs.load("rivers:4"),
    "imprecise reward": lambda: envs.load("sysadmin:3", widen=0.02),
    "imprecise sampled reward": lambda: envs.load("sysadmin:9", widen=0.02),
    "linked": lambda: faults.load("linked-equal"),
    **{f"random {n}": lambda n=n: thts.loads(random_case(n).text) for n in range(6)},
}
SLOW_CASES = {("auto", "none"), ("uct", "none"), ("max-asnet", "network"), "value"}
VARIANTS = [
    {"heuristic": "h-ff", "forgetting": "always"},
    {"heuristic": "lm-cut", "trust": "full"},
    {"action_selection": "ucb1", "dead_end_penalty": 500},
    {"algorithm": "uct-star", "action_selection": "puct", "scale_exploration": True},
    {"algorithm": "uct-star", "action_selection": "greedy", "outcome_selection": "unsolved"},
    {"algorithm": "uct-star", "backup": "min-monte-carlo", "recommendation": "most-visited"},
    {"algorithm": "uct-star", "action_selection": lambda q, visits, prior: visits.argmin()},
    {"algorithm": "uct-star", "backup": lambda q, visits, prior: q.max(), "merge": True},
    {"algorithm": "uct", "simulation": "heuristic", "trial_length": 4, "other_share": 0.3},
]


class Intervals(Listed):
    def outcomes(self, state, action):
        return [((0.8 * p, min(1, 1.2 * p)), *rest) for p, *rest in self.moves[state][action]]


def line(results, *totals):
    return hashlib.sha256(repr(results).encode()).hexdigest()[:12], *totals


def shown(decision):
    names = [field.name for field in dataclasses.fields(decision) if field.repr]
    return [getattr(decision, name) for name in names if name != "seconds"], decision.options


def played(task, **settings):
    planner, decisions = thts.Planner(task, seed=1, **{"trials": 30} | settings), []
    nature = thts.Adversary(task, trials=50) if task.imprecise else None
    result = thts.play(
        planner, seed=1, step_limit=4, nature=nature, on_decision=lambda _, d: decisions.append(d)
    )
    totals = *planner.counts.values(), planner.queries.work, planner.trust
    return line([*map(shown, decisions), result.cost], *totals)


def decided(model, state, **settings):
    planner = thts.Planner(model, seed=1, **{"trials": 60} | settings)
    decisions = [shown(planner.decide(state)) for _ in range(3)]
    return line(decisions, *planner.counts.values(), planner.queries.work)


def solved(task, **settings):
    solution = thts.solve(task, **settings)
    return line(solution.to_json(), *solution.counts.values(), solution.stopped_by)


def any_weights(actions):
    return [1 + random.Random(str(action)).random() for action in actions]


def task_cases(name, task):
    priors = {
        "none": None,
        "network": None if name.startswith("random") else asnets.untrained_prior(task),
        "function": lambda state: any_weights(task.applicable(state)),
        "batches": TablePrior(4, True),
    }
    for kind, prior in priors.items():
        for algorithm in PRESETS:
            length = 5 if "trial_length" in PRESETS[algorithm] else None
            settings = {"algorithm": algorithm, "prior": prior, "trial_length": length}
            yield (algorithm, kind), partial(played, task, **settings)
        for number, variant in enumerate(VARIANTS if kind in ("none", "network") else ()):
            yield (number, kind), partial(played, task, prior=prior, **variant)
    guides = {
        "value" if task.discounted else "heuristic": lambda state: len(task.atoms(state)) % 3,
        "simulation": lambda state: task.applicable(state)[0],
    }
    for key, guide in guides.items():
        algorithm = "uct" if key == "simulation" else "auto"
        yield key, partial(played, task, algorithm=algorithm, trials=20, **{key: guide})
    yield "solve", partial(solved, task, trials=100)


def model_cases(model, state):
    for prior in None, lambda state: any_weights(model.actions(state)):
        run = partial(decided, model, state, prior=prior)
        for algorithm in PRESETS:
            yield (algorithm, bool(prior)), partial(run, algorithm=algorithm)
        yield ("merged", bool(prior)), partial(run, merge=True, trials=300)
        yield ("critic", bool(prior)), partial(run, value=lambda state: 1.5)
        yield ("reclaimed", bool(prior)), partial(run, memory=1, trials=3000)


def cases():
    for name, make in TASKS.items():
        for key, run in task_cases(name, make()):
            if "sampled" not in name or key in SLOW_CASES:
                yield (name, key), run
    models = {"inventory": (Inventory(), (0, 0))}
    for kind in Listed, Sampled, Intervals:
        models |= {(kind.__name__, seed): (kind(random_moves(seed)), 0) for seed in (1, 5, 9)}
    for name, (model, state) in models.items():
        yield from (((name, key), run) for key, run in model_cases(model, state))
    for spec in "stack-blocks:14", "exploding-blocks:9", "slippery-blocks:12", "sysadmin:5":
        task = envs.load(spec)
        for prior in None, asnets.untrained_prior(task):
            for memory in 1, 100:
                settings = {"prior": prior, "trials": 1500, "memory": memory}
                yield (spec, bool(prior), memory), partial(played, task, **settings)
    yield "lake", partial(solved, lake(32))
    yield "many starts", partial(solved, faults.load("many-starts"), memory=1)
    yield "enumerated", partial(solved, envs.load("slippery-blocks:6"), heuristic="lm-cut")
    yield "proof", partial(solved, envs.load("exploding-blocks:6"), dead_end_penalty=30)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for key, run in cases():
        try:
            print(key, *run(), flush=True)
        except thts.InputError as error:
            print(key, error, flush=True)
