"""The nine domains of IPPC 2008 at their own costs: `auto`, `uct-star` and a random player."""

import random
import statistics
import warnings

from benchmarks.common import FOLDER, ippc, play, seed_of

NUMBERS = (2, 5, 8)
ROUNDS, SECONDS, DISCOUNT = 10, 0.02, 0.99


def step_limit(task):
    return 200 if task.discounted else 500


def random_round(task, seed):
    """Whether it reached the goal, and its discounted reward."""
    outcomes, choices = random.Random(seed), random.Random(-seed - 1)
    state, reward = task.sample_initial(outcomes), 0.0
    for step in range(step_limit(task)):
        if not (actions := task.applicable(state)):
            break
        state, cost = task.sample(state, choices.choice(actions), outcomes)
        reward += DISCOUNT**step * (task.goal_reward * task.is_goal(state) - cost)
    return task.is_goal(state), reward


def shown(task, rounds):
    goals, rewards = zip(*rounds, strict=True)
    if not task.discounted:
        return f"{sum(goals)} won"
    return f"reward {statistics.fmean(rewards):.1f} ± {statistics.stdev(rewards) / ROUNDS**0.5:.1f}"


def figures():
    warnings.simplefilter("ignore")
    for domain in sorted(path.name for path in (FOLDER / "ippc2008").iterdir()):
        for number in NUMBERS:
            task, results = ippc(domain, number, unit_costs=False), {}
            for algorithm in ("auto", "uct-star"):
                rounds = play(task, ROUNDS, step_limit(task), algorithm=algorithm, seconds=SECONDS)
                results[algorithm] = [(result.goal, result.reward) for result in rounds]
            results["random"] = [random_round(task, seed_of(task, n)) for n in range(ROUNDS)]
            row = "; ".join(f"{name} {shown(task, rounds)}" for name, rounds in results.items())
            yield f"{domain} p{number:02}", row, "auto is best"
