"""The published planners, beside the published results."""

from benchmarks.common import cosanostra, cosanostra_prior, exploding, play, wins

PUBLISHED_GOALS_IN_30 = [26, 9, 13, 11, 30, 28, 30, 5]
ROUNDS = 30


def figures():
    task, prior = cosanostra(15), cosanostra_prior()
    for algorithm, target in (("max-asnet", "every round"), ("uct-star", "none")):
        rounds = play(task, ROUNDS, 100, prior=prior, algorithm=algorithm, trials=1000)
        yield f"{algorithm}, CosaNostra 15, 1,000 trials", wins(rounds), target
    settings = {"algorithm": "uct-star", "exploration": 4, "trials": 30_000, "seconds": 10}
    for number, published in enumerate(PUBLISHED_GOALS_IN_30, 1):
        rounds = play(exploding(number), ROUNDS, 100, **settings)
        yield f"uct-star, Exploding p{number:02}", wins(rounds), f"{published} of 30, within noise"
