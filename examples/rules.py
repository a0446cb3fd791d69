"""Try an action selection rule and a backup of your own, at compiled speed."""

import numba
import numpy as np

import envs
import thts


@numba.njit
def cube_root_bonus(q, visits, prior):
    return np.argmax(q + 10 * prior * np.cbrt(visits.sum() + 1) / (visits + 1))


@numba.njit
def half_best_half_mean(q, visits, prior):
    return (q.max() + (q * visits).sum() / visits.sum()) / 2


task = envs.load("tireworld:2")
rules = {"action_selection": cube_root_bonus, "backup": half_best_half_mean}
planner = thts.Planner(task, algorithm="uct-star", trials=2000, seed=0, **rules)
print(thts.play(planner, seed=0))
