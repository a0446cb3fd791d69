"""Balance a pole by planning on copies of somebody else's environment."""

import gymnasium

import envs

env = gymnasium.make("CartPole-v1", max_episode_steps=100)
agent = envs.Agent(env, trials=50, seed=0)

observation, info = env.reset(seed=0)
total, over = 0.0, False
while not over:
    observation, reward, terminated, truncated, info = env.step(agent.act(observation))
    total, over = total + reward, terminated or truncated
print(f"The pole stayed up for {total:.0f} of 100 steps.")
