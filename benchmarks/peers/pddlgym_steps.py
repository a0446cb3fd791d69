"""Run by PDDLGym's own Python: prints its steps per second on a problem in its exploding blocks.

Standard input has the start and the goal, as JSON lists of atoms in PDDLGym's predicates.
"""

import json
import random
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import pddlgym

STEPS = 500


def problem_text(blocks, init, goal):
    # It wants every action listed as an atom of the start.
    actions = [f"({name} {x})" for name in ("pickup", "putdown", "unstack") for x in blocks]
    actions += [f"(stack {x} {y})" for x, y in permutations(blocks, 2)]
    objects = "\n".join([*(f"{block} - block" for block in blocks), "robot - robot"])
    return (
        f"(define (problem p) (:domain explodingblocks)\n(:objects\n{objects}\n)\n"
        f"(:init (handempty robot) {' '.join(init + actions)})\n(:goal (and {' '.join(goal)})))"
    )


def record(env):
    """Random applicable actions, with None for a reset."""
    np.random.seed(0)
    rng, actions, options = random.Random(0), [], []
    while len(actions) < STEPS:
        actions.append(rng.choice(options) if options else None)
        if options:
            state, _, done, _, _ = env.step(actions[-1])
        else:
            (state, _), done = env.reset(), False
        options = [] if done else sorted(env.action_space.all_ground_literals(state))
    return actions


def replay(env, actions):
    np.random.seed(0)
    started = time.process_time()
    for action in actions:
        env.reset() if action is None else env.step(action)
    return time.process_time() - started


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "problem.pddl").write_text(problem_text(**json.load(sys.stdin)))
    domain = str(Path(pddlgym.__file__).parent / "pddl" / "explodingblocks.pddl")
    chooser = pddlgym.core.PDDLEnv(domain, folder, dynamic_action_space=True)
    player = pddlgym.core.PDDLEnv(domain, folder, raise_error_on_invalid_action=True)
recorded = record(chooser)
print(STEPS / min(replay(player, recorded) for _ in range(5)))
