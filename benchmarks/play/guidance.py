"""The prior with the search, where neither wins alone and where the prior is wrong."""

import envs
from benchmarks.common import exploding, ippc, play, trained, wins

ROUNDS, STEP_LIMIT = 30, 1000
GENERATED_SIZES = (12, 13, 15, 16, 18, 19, 21, 22, 24, 25)


def goals(task, rounds=ROUNDS, **settings):
    return sum(result.goal for result in play(task, rounds, STEP_LIMIT, **settings))


def row(tasks, rounds=ROUNDS, **settings):
    won = [goals(task, rounds, **settings) for task in tasks]
    return f"{' '.join(map(str, won))}; sum of coverages {sum(won) / rounds:.2f}"


def figures():
    public = [exploding(number) for number in range(9, 16)]
    for seed in (0, 1):
        prior = trained("exploding-blocks", seed)
        yield f"Exploding p09-p15, seed {seed}", row(public, prior=prior), "3.5"
        yield "  the network alone", row(public, prior=prior, algorithm="policy"), ""

    stacks = [envs.load(f"stack-blocks:{size}") for size in (5, 10, 15, 20)]
    yield "stack 5, 10, 15, 20", row(stacks, prior=trained("unstack-blocks")), "every round"
    for size in range(2, 16):
        task = envs.load(f"cosanostra-one-way:{size}")
        rounds = play(task, ROUNDS, STEP_LIMIT, prior=trained("cosanostra"))
        yield f"one-way CosaNostra {size}", wins(rounds), f"all at {size + 4}"
    slippery = [ippc("blocksworld", number, unit_costs=False) for number in range(1, 16)]
    won = row(slippery, 10, prior=trained("slippery-blocks"))
    yield "IPPC Blocksworld p01-p15", won, "14 problems in every round"

    fresh = [envs.load(f"exploding-blocks:{size}", seed=4) for size in GENERATED_SIZES]
    prior = trained("exploding-blocks")
    yield "12 to 25 blocks", row(fresh, prior=prior), "clearly above the next two"
    yield "  the network alone", row(fresh, prior=prior, algorithm="policy"), ""
    yield "  search alone", row(fresh), ""
