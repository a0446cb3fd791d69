"""Finds the weights: the lowest mean of V over all states, such that no constraint is broken.

With the probabilities fixed that is a linear program, solved by generating constraints: variable
elimination finds the state where each case is broken most. Raising the constant's weight mends any
breach, so weights that meet every constraint are at hand from the start. Steps stay in a box around
the best of them, and constraints are sought near it first; both save rounds.

Each linear program is for the step from the best weights, in units of the box's radius, so its
precision does not depend on the largest reward. The box grows while that pays, and at the end
shrinks until the smallest reward counts.

Against an adversary the probabilities are unknowns too, and the two halves take turns.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import vstack

from thts.deadline import OutOfTime
from thts.solvers.factored.constraint_rows import ConstraintRows
from thts.solvers.factored.constraints import Batch
from thts.solvers.factored.factors import Array
from thts.solvers.factored.model import Model
from thts.solvers.factored.nature_policy import NaturePolicy
from thts.solvers.factored.time_limit import awaited, check_time

_TOLERANCE = 1e-9  # of the radius
_ROUNDING = 4 * np.finfo(float).eps  # of the weights' sum
_SHRINKAGE = 1e3  # a radius up to this many smallest rewards is fine enough
_MOST_SLACK = 1e6  # radii; no step uses that much, and far more makes HiGHS fail
_STEPS = 0.3, 1.0  # of the way from the best weights to the linear program's
_PATIENCE = 5  # rounds that a slack constraint is kept
_FIRST_ROUNDS = 3  # enough to show nature which way to push
_MOST_TURNS = 20
_QUICK_ENTRIES = 20_000  # a linear program with fewer takes milliseconds
_TIME_LIMIT_REACHED = 1  # a status of `milp`


class Fit(NamedTuple):
    weights: Array  # they meet every constraint
    mean: float
    resolution: float  # smaller differences between values mean nothing
    programs: int  # the linear ones solved
    stopped_by: str | None


def constant_fit(bound: float, count: int) -> Fit:
    """For when time runs out first. No value may be above `bound`."""
    return Fit(np.append(bound, np.zeros(count - 1)), bound, 0.0, 0, "budget")


def find_weights(model: Model, against_nature: bool, bound: float, best_reward: float) -> Fit:
    """`best_reward` is the most that a step can earn, which tells the scale of the weights."""
    best, zeros = constant_fit(bound, len(model.basis)), np.zeros(len(model.basis))
    try:
        scales = _scales(model, best_reward)
        if not against_nature:
            return _Program(model, model.batches, zeros, scales).solve()
        policies = [NaturePolicy(batch, model.atom_count) for batch in model.batches]

        def program(start: Array) -> _Program:
            return _Program(model, [policy.fixed() for policy in policies], start, scales)

        best = program(zeros).solve(_FIRST_ROUNDS)
        for turn in range(_MOST_TURNS):
            moves = [policy.respond_to(best.weights) for policy in policies]
            if best.stopped_by or (turn and not any(moves)):
                break
            found = program(best.weights).solve()
            gain, programs = best.mean - found.mean, best.programs + found.programs
            best = found if gain > 0 else best
            best = best._replace(programs=programs, stopped_by=found.stopped_by)
            if turn and gain <= found.resolution:
                break
    except OutOfTime:
        return best._replace(stopped_by="budget")
    return best


class _Scales(NamedTuple):
    smallest_reward: float
    first_radius: float


def _scales(model: Model, best_reward: float) -> _Scales:
    smallest, largest = math.inf, 0.0
    for batch in model.batches:
        for term in batch.terms[len(model.basis) :]:
            check_time()
            sizes = abs(term.table[np.isfinite(term.table) & (term.table != 0)])
            smallest = min(smallest, sizes.min(initial=math.inf))
            largest = max(largest, sizes.max(initial=0))
    if not largest:
        return _Scales(1.0, 1.0)
    return _Scales(smallest, min(max(smallest, abs(best_reward)), largest))


class _Breaches(NamedTuple):
    """Of one batch."""

    points: Array  # [variable, case] where each is largest
    sizes: Array  # [case]


class _Program:
    def __init__(
        self, model: Model, batches: Sequence[Batch], start: Array, scales: _Scales
    ) -> None:
        self._batches, self._variable_count = batches, model.variable_count
        self._means = np.array([0.5 ** len(function) for function in model.basis])
        self._smallest_reward, self._radius = scales
        self._rows = ConstraintRows(batches, len(start))
        self._cuts = self._rows.empty
        self._ages: dict[tuple[int, int, bytes], int] = {}  # for each cut, by where it was found
        found, self._best = self._mended(start)
        self._add_cuts(found, -math.inf)

    @property
    def _rounding(self) -> float:
        return _ROUNDING * abs(self._best).sum()

    @property
    def _resolution(self) -> float:
        return max(_TOLERANCE * self._radius, self._rounding)

    def solve(self, rounds: float = math.inf) -> Fit:
        programs, stopped_by = 0, None
        try:
            while programs < rounds:
                move, programs = self._relaxed(), programs + 1
                if move is None:
                    stopped_by = "precision"
                    break
                if not self._step_along(move) and not self._shrink():
                    break
        except OutOfTime:
            stopped_by = "budget"
        mean = float(self._means @ self._best)
        return Fit(self._best, mean, self._resolution, programs, stopped_by)

    def _relaxed(self) -> Array | None:
        """The best move under the constraints found so far. `milp` has the least overhead."""
        count = len(self._best)
        rows = vstack([self._cuts, self._rows.of_maxima], format="csr")
        # The best weights meet every constraint, so a slack is below 0 only by rounding.
        slacks = (-(rows @ self._rows.columns_at(self._best)) / self._radius).clip(0, _MOST_SLACK)
        rows.data[rows.indices == count] = 0  # the rewards are in the slacks
        costs, reach = np.zeros(rows.shape[1]), np.full(rows.shape[1], np.inf)
        costs[:count], reach[1 : count + 1] = self._means, 1
        solve = partial(
            milp,
            costs,
            constraints=LinearConstraint(rows, ub=slacks),
            bounds=Bounds(-reach, reach),
            options={"presolve": False, "time_limit": check_time()},
        )
        result = solve() if rows.nnz < _QUICK_ENTRIES else awaited(solve)
        if result.status == _TIME_LIMIT_REACHED:
            raise OutOfTime
        if result.x is None:
            return None
        is_slack = (slacks - rows @ result.x > 1e-7).tolist()
        for key, waits in zip(self._ages, is_slack, strict=False):
            self._ages[key] = (self._ages[key] + 1) * waits
        return result.x[:count] * self._radius

    def _step_along(self, move: Array) -> bool:
        """Tells whether there may be more to gain."""
        centre, noise, hoped = self._best, self._resolution, -self._means @ move
        if hoped <= noise:
            return False
        has_cuts = any(self._add_cuts(self._try(centre + step * move), noise) for step in _STEPS)
        gain = self._means @ (centre - self._best)
        if gain > hoped / 2 and abs(move[1:]).max(initial=0) > 0.999 * self._radius:
            self._radius *= 2
        if gain > noise:  # or else the same cuts could come and go for ever
            self._cuts = self._cuts[np.array(list(self._ages.values())) <= _PATIENCE]
            self._ages = {key: age for key, age in self._ages.items() if age <= _PATIENCE}
        return has_cuts or gain > noise

    def _shrink(self) -> bool:
        """Tells whether a smaller box can show more."""
        if self._radius / _SHRINKAGE <= max(self._smallest_reward, _SHRINKAGE * self._rounding):
            return False
        self._radius /= _SHRINKAGE
        return True

    def _try(self, weights: Array) -> list[_Breaches]:
        """Keeps these weights if, once mended, they are the best so far."""
        found, mended = self._mended(weights)
        if self._means @ (mended - self._best) < 0:
            self._best = mended
        return found

    def _mended(self, weights: Array) -> tuple[list[_Breaches], Array]:
        """Their breaches, and the same with the lowest constant that leaves none."""
        found, rise = [], -math.inf
        for batch in self._batches:
            points = np.zeros((self._variable_count, batch.size), np.int16)
            sizes = batch.highest_sums(weights, points)
            found.append(_Breaches(points, sizes))
            rise = max(rise, (sizes / -batch.terms[0].table).max())
        return found, np.append(weights[0] + rise, weights[1:])

    def _add_cuts(self, found: list[_Breaches], least: float) -> bool:
        """Those of the largest breaches over `least`. Tells whether any is new."""
        largest = np.sort(np.concatenate([sizes for _, sizes in found]))[-2 * len(self._best) :]
        blocks = []
        for number, (points, sizes) in enumerate(found):
            wanted = np.flatnonzero((sizes > least) & (sizes >= largest[0])).tolist()
            keys = [(number, case, points[:, case].tobytes()) for case in wanted]
            if keys := [key for key in keys if key not in self._ages]:
                self._ages |= dict.fromkeys(keys, 0)
                cases = np.array([case for _, case, _ in keys])
                blocks.append(self._rows.at(number, points[:, cases], cases))
        self._cuts = vstack([self._cuts, *blocks], format="csr")
        return bool(blocks)
