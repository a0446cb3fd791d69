"""What each part of the guided search contributes, by leaving it out."""

import random
import statistics

import asnets
import envs
import thts
from asnets.training.walks import Walker
from benchmarks.common import trained

STEP_LIMIT = 150
TASKS = [
    envs.load(f"exploding-blocks:{size}", seed) for seed in range(6, 9) for size in range(13, 19)
]


def chance(task, seed, **settings):
    """A round that steps round plain dead ends, and scores its chance of having done so."""
    planner, rng = thts.Planner(task, seed=seed, **settings), random.Random(seed)
    walker, state, survival = Walker(task, "relaxed-plan"), task.initial_state, 1.0
    for _ in range(STEP_LIMIT):
        decision = planner.decide(state)
        if decision.converged or decision.action is None:
            return survival * decision.guaranteed_goal_probability
        state, _, surviving = walker.step(state, decision.action, rng)
        survival *= surviving
        if survival < 0.02:
            break
    return 0.0


def expansions_to_a_policy(tasks, **settings):
    """The median, counted up to 20,000 or so."""
    counts = []
    for seed, task in enumerate(tasks):
        planner = thts.Planner(task, trials=20, seed=seed, **settings)
        while not planner.decide(task.initial_state).has_policy:
            if planner.counts["expansions"] > 20_000:
                break
        counts.append(planner.counts["expansions"])
    return statistics.median(counts)


def figures():
    prior, untrained = trained("exploding-blocks"), asnets.untrained_prior(TASKS[0], layers=3)
    rows = {
        "everything": {"prior": prior},
        "without the value head": {"prior": prior, "prior_values": False},
        "without pruning": {"prior": prior, "pruning": 0},
        "without either": {"prior": prior, "prior_values": False, "pruning": 0},
        "with the guided teacher": {"prior": trained("exploding-blocks", guided_trials=100)},
        "without search": {"prior": prior, "algorithm": "policy"},
        "without the network": {},
        "an untrained network": {"prior": untrained},
        "the same without earned trust": {"prior": untrained, "trust": "full"},
    }
    full = None
    for name, settings in rows.items():
        chances = [chance(task, seed, **settings) for seed, task in enumerate(TASKS)]
        full = full or chances
        gaps = [ours - theirs for ours, theirs in zip(chances, full, strict=True)]
        error = statistics.stdev(gaps) / len(gaps) ** 0.5
        yield (
            name,
            f"{statistics.fmean(chances):.3f} ({statistics.fmean(gaps):+.3f} ± {error:.3f})",
            "",
        )
    for spec in ("tireworld:20", "slippery-blocks:14"):
        tasks = [envs.load(spec, seed) for seed in range(5)]
        prior = trained(spec.partition(":")[0])
        counts = [expansions_to_a_policy(tasks, prior=prior, pruning=p) for p in (None, 0)]
        yield f"expansions to a policy, {spec}", "{:,}; without pruning {:,}".format(*counts), ""
