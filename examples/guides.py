"""Guide the search with a prior and a critic of your own. Torch modules work the same way."""

import gymnasium

import envs


def push_under_the_pole(observation):
    _, _, angle, spin = observation
    return [1, 3] if angle + spin > 0 else [3, 1]


def upright_is_good(observation):
    _, _, angle, spin = observation
    return 100 - 200 * abs(angle + 0.3 * spin)


env = gymnasium.make("CartPole-v1")
agent = envs.Agent(env, prior=push_under_the_pole, value=upright_is_good, trials=30, seed=0)
observation, info = env.reset(seed=0)
for _ in range(50):
    observation, *_ = env.step(agent.act(observation))
for option in agent.decision.options:
    print(f"{option.action}: prior {option.prior:.2f}, Q {option.q:.1f}, {option.visits} visits")
