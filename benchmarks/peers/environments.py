"""The Gymnasium environments beside PDDLGym, and under a learner.

PDDLGYM_PYTHON names a Python that has PDDLGym. Each side replays random applicable actions, so
that choosing them is not timed. A reset counts as a step, and the best of five runs counts.
"""

import json
import os
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np

import envs
import thts

ID = "envs:thts/PPDDL-v0"
PROBLEM = "exploding-blocks:7"
EPISODES = 200  # to judge a policy


def figures():
    task = envs.load(PROBLEM)
    peer = _peer_rate(task) if os.environ.get("PDDLGYM_PYTHON") else None
    yield "PDDLGym, steps per second", f"{peer:,.0f}" if peer else "PDDLGYM_PYTHON is not set", ""
    for what, rate, target in [
        ("gymnasium.make", _single_rate(task), "30x"),
        ("gymnasium.make_vec, 64 at once", _vector_rate(task, 64), ""),
        ("gymnasium.make_vec, 1,024 at once", _vector_rate(task, 1024), "1,000x"),
    ]:
        ratio = f", {rate / peer:,.0f}x" if peer else ""
        yield f"{what}, steps per second", f"{rate:,.0f}{ratio}", target
    if not find_spec("sb3_contrib"):
        yield "MaskablePPO", "skipped: sb3-contrib is not installed", ""
        return
    for problem, steps in [("cosanostra:2", 30_000), ("tireworld:1", 30_000)]:
        yield f"MaskablePPO on {problem}, {steps:,} steps", _learning(problem, steps), "it learns"


def _choose(masks, rng):
    return (rng.random(masks.shape) + masks).argmax(-1)


def _rate(count, replay):
    seconds = []
    for _ in range(5):
        started = time.process_time()
        replay()
        seconds.append(time.process_time() - started)
    return count / min(seconds)


def _single_rate(task, steps=30_000):
    env, rng, actions = gymnasium.make(ID, problem=task), np.random.default_rng(0), []
    _, info = env.reset(seed=0)
    while len(actions) < steps:
        actions.append(_choose(info["action_mask"], rng))
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            actions.append(None)
            _, info = env.reset()

    def replay():
        env.reset(seed=0)
        for action in actions:
            env.reset() if action is None else env.step(action)

    return _rate(len(actions), replay)


def _vector_rate(task, count, steps=500):
    env, rng, actions = gymnasium.make_vec(ID, count, problem=task), np.random.default_rng(0), []
    _, info = env.reset(seed=0)
    for _ in range(steps):
        actions.append(_choose(info["action_mask"], rng))
        *_, info = env.step(actions[-1])

    def replay():
        env.reset(seed=0)
        for batch in actions:
            env.step(batch)

    return _rate(count * steps, replay)


def _peer_rate(task):
    """PDDLGym plays our start and goal in its own version of the domain."""

    def translated(atoms):
        kept = [str(atom) for atom in atoms if atom.name in ("on", "on-table", "clear")]
        return [atom.replace("on-table", "ontable") for atom in kept]

    problem = {
        "blocks": list(task.problem.objects),
        "init": translated(task.problem.init),
        "goal": translated(part.atom for part in task.problem.goal.parts),
    }
    line = [os.environ["PDDLGYM_PYTHON"], "-I", Path(__file__).with_name("pddlgym_steps.py")]
    done = subprocess.run(line, input=json.dumps(problem), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"PDDLGym failed:\n{done.stderr}")
    return float(done.stdout.split()[-1])


def _learning(problem, steps):
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.make(ID, problem=problem), seed=0, device="cpu")
    before = _judged(model, problem)
    after = _judged(model.learn(steps), problem)
    optimum = thts.solve(envs.load(problem)).value
    return f"{after}; untrained {before}; the optimum costs {optimum:g}"


def _judged(model, problem):
    """By sampling from its policy."""
    env = gymnasium.make_vec(ID, EPISODES, problem=problem)
    observations, _ = env.reset(seed=1)
    playing, won, steps = np.ones(EPISODES, bool), np.zeros(EPISODES, bool), np.zeros(EPISODES)
    while playing.any():
        actions, _ = model.predict(observations, action_masks=env.action_masks())
        observations, _, terminated, truncated, info = env.step(actions)
        steps += playing
        won |= playing & info["is_success"]
        playing &= ~(terminated | truncated)
    cost = f" at mean cost {steps[won].mean():.1f}" if won.any() else ""
    return f"{won.sum()} of {EPISODES}{cost}"
