"""A bundled problem as a Gymnasium environment: one episode by the planner, then many at random."""

import gymnasium
import numpy as np

import thts

env = gymnasium.make("envs:thts/PPDDL-v0", problem="tireworld:2", render_mode="ansi")
planner = thts.Planner(env.unwrapped.task, trials=2000, seed=0)
observation, info = env.reset(seed=0)
terminated = truncated = False
while not (terminated or truncated):
    action = planner.decide(env.unwrapped.state).action
    observation, reward, terminated, truncated, info = env.step(action.index)
    print(f"{action}: reward {reward:g}")
print(env.render())
print("The planner arrived." if info["is_success"] else "The planner did not arrive.")

many = gymnasium.make_vec("envs:thts/PPDDL-v0", num_envs=256, problem="tireworld:2")
rng = np.random.default_rng(0)
observations, infos = many.reset(seed=0)
goals = endings = 0
for _ in range(200):
    masks = infos["action_mask"]
    actions = (masks + rng.random(masks.shape)).argmax(axis=1)  # a random applicable one
    observations, rewards, terminations, truncations, infos = many.step(actions)
    goals += infos["is_success"].sum()
    endings += (terminations | truncations).sum()
print(f"Random play arrived in {goals:,} of {endings:,} episodes.")
