"""How often the default planner reaches the goal."""

import envs
from benchmarks.common import cosanostra, cosanostra_prior, exploding, ippc, play, wins

OPTIMAL = [0.9, 0.36, 0.6, 0.535, 1, 0.924, 1, 0.467]


def figures():
    total = 0
    for number, optimal in enumerate(OPTIMAL, 1):
        rounds = play(exploding(number), 500, 100, seconds=0.1)
        total += sum(result.goal for result in rounds) / len(rounds)
        yield f"auto, Exploding p{number:02} (optimal {optimal})", wins(rounds), ""
    yield "sum of those coverages (optimal 5.79)", f"{total:.3f}", "5.7"
    for number in range(1, 11):
        rounds = play(ippc("triangle-tireworld", number, unit_costs=False), 100, seconds=0.1)
        yield f"auto, IPPC Tireworld p{number:02}", wins(rounds), "every round"
    for size, task in ((95, cosanostra(95)), (300, envs.load("cosanostra:300"))):
        rounds = play(task, 10, prior=cosanostra_prior(), seconds=0.01)
        yield f"auto with a prior, CosaNostra {size}", wins(rounds), f"all at {3 * size + 4}"
