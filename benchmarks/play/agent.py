"""`envs.Agent` in other people's environments, at default settings but for the budget."""

import importlib.util
import statistics
import time

import gymnasium
import numpy as np

import envs
import thts


def returns(env, act, episodes):
    totals = []
    for seed in range(episodes):
        (observation, _), total, over = env.reset(seed=seed), 0.0, False
        while not over:
            observation, reward, *ends, _ = env.step(act(observation))
            total, over = total + reward, any(ends)
        totals.append(total)
    return totals


def mean(totals):
    return f"{statistics.fmean(totals):.3f} ± {statistics.stdev(totals) / len(totals) ** 0.5:.3f}"


def planned(env, episodes, **keywords):
    return returns(env, envs.Agent(env, seed=0, **keywords).act, episodes)


def best_taxi_returns(env, episodes):
    table = env.unwrapped.P
    values = dict.fromkeys(table, -np.inf)
    for _ in range(50):
        for state, moves in table.items():
            steps = (row for rows in moves.values() for row in rows)
            values[state] = max(r + (0 if ends else values[after]) for _, after, r, ends in steps)
    return [values[env.reset(seed=seed)[0]] for seed in range(episodes)]


def with_ppo(env, steps):
    from stable_baselines3 import PPO

    policy = PPO("MlpPolicy", env.spec.id, seed=0).learn(steps).policy

    def tensor(observations):
        return policy.obs_to_tensor(np.array(observations))[0]

    prior = thts.batched(lambda batch: policy.get_distribution(tensor(batch)).distribution.probs)
    value = thts.batched(lambda batch: policy.predict_values(tensor(batch)))
    for name, greedy in (("sampling", False), ("greedy", True)):
        alone = returns(env, lambda o, g=greedy: int(policy.predict(o, deterministic=g)[0]), 10)
        yield f"  PPO after {steps} steps, {name}", mean(alone), ""
    together = planned(env, 10, seconds=0.03, prior=prior, value=value)
    yield "  together", mean(together), "clearly above both"


def share_outside_the_simulator(name):
    """The clock is read around each step, and its own cost counts as outside."""
    env, inside = gymnasium.make(name), 0.0
    kind, clock = type(env.unwrapped), time.perf_counter
    step = kind.step

    def timed_step(self, action):
        nonlocal inside
        started = clock()
        result = step(self, action)
        inside += clock() - started
        return result

    agent, (observation, _) = envs.Agent(env, seed=0), env.reset(seed=0)
    agent.act(observation)
    kind.step, started = timed_step, clock()
    try:
        for _ in range(30):
            agent.act(observation)
    finally:
        kind.step = step
    return (
        f"{1 - inside / (clock() - started):.0%}, at {agent.decision.trials * 10:,} trials a second"
    )


def figures():
    lake = gymnasium.make("FrozenLake-v1")
    yield "FrozenLake", mean(planned(lake, 1000, seconds=0.02)), "0.70 to 0.744"
    hidden = gymnasium.wrappers.TransformReward(lake, float)  # so the table may not be believed
    yield "  hidden and merged", mean(planned(hidden, 1000, seconds=0.02, merge=True)), "0.65"
    taxi = gymnasium.make("Taxi-v4")
    optimal = np.equal(planned(taxi, 300, seconds=0.02), best_taxi_returns(taxi, 300)).sum()
    yield "Taxi", f"{optimal} of 300 optimal", "every episode"
    for name in ("CartPole-v1", "Acrobot-v1"):
        yield f"time outside {name}", share_outside_the_simulator(name), "under 20%"
    yield "CartPole", planned(gymnasium.make("CartPole-v1"), 10, seconds=0.05), "500 in 9 of 10"
    if importlib.util.find_spec("stable_baselines3"):
        acrobot = gymnasium.make("Acrobot-v1")
        yield "Acrobot, search alone", mean(planned(acrobot, 5, seconds=0.03)), ""
        for steps in (4096, 8192):
            yield from with_ppo(acrobot, steps)
    else:
        yield "PPO", "skipped: stable-baselines3 is not installed", ""
