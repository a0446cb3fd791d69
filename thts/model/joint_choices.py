"""Imprecise choices that happen together, and the probabilities that are worst for all at once.

Every branch's probability is linear in the named probabilities, so an expected score is a
polynomial in them. Where constraints link the choices, its maximum need not be at a corner:
p q under p + q <= 1 is highest at p = q = 1/2.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from scipy.optimize import minimize

from thts.model.grounding.grounder import Grounding
from thts.model.imprecise.credal import CredalSet
from thts.model.imprecise.named import Region
from thts.model.imprecise.polytopes import Array, Polytope, centre_of, cleaned, extremes, interior
from thts.model.operators import Operators, children_of
from thts.ppddl.expressions import AmountError
from thts.ppddl.lifted import Atom
from thts.ppddl.linear_constraints import Linear, combination

_CANDIDATES, _CLIMBS = 256, 8


class JointChoices:
    """Raises AmountError if no assignment gives every choice a distribution."""

    def __init__(self, grounding: Grounding, operators: Operators, choices: Sequence[int]) -> None:
        numbered = grounding.credal_sets(operators)
        sets = [numbered[operators.credal[choice] - 1] for choice in choices]
        region = grounding.named.region(sets)
        if region is None:
            raise AmountError("No values of the named probabilities suit all these choices.")
        forms: list[Linear] = []
        for position, found in enumerate(sets):
            own = [found.forms[branch] for branch in found.possible if found.forms]
            forms += own or _name_branches(found, str(position), region)
        self._operators, self._polytope = operators, region.polytope()
        self._branches = [children_of(operators, choice) for choice in choices]
        self._nodes = [branch for branches in self._branches for branch in branches]
        self._constants = np.array([form.constant for form in forms], float)
        weights = [[form.weights.get(name, 0) for name in region.bounds] for form in forms]
        self._weights = np.array(weights, float)  # [branch, name]

    def worst_for_branches(self, scores: dict[int, float]) -> Array:
        """By node, the probabilities with the highest sum of branches' expected scores."""
        gains = np.array([scores.get(node, 0.0) for node in self._nodes]) @ self._weights
        return self._probabilities(self._polytope.farthest(gains / (abs(gains).max() or 1.0)))

    def worst_for_ways(self, ways: Sequence[list[int]], scores: Array) -> Array:
        """By way, the chances with the highest expected score found. A way lists its nodes."""
        passes = np.array([np.isin(self._nodes, way) for way in ways])  # [way, branch]
        nominal = self._operators.probability
        precise = np.array([nominal[np.setdiff1d(way, self._nodes)].prod() for way in ways])
        gains = precise * (scores - scores.min()) / (np.ptp(scores) or 1.0)

        def expected(point: Array) -> tuple[float, Array]:
            factors = np.where(passes, self._constants + self._weights @ point, 1.0)
            slopes = gains @ (passes * _products_of_others(factors))
            return float(gains @ factors.prod(1)), slopes @ self._weights

        worst = self._probabilities(_highest(expected, self._polytope))
        return np.array([worst[way].prod() for way in ways])

    def _probabilities(self, point: Array) -> Array:
        found = self._operators.probability.copy()
        found[self._nodes] = self._constants + self._weights @ point
        for branches in self._branches:
            found[branches] = cleaned(found[branches])
        return found


def _name_branches(box: CredalSet, choice: str, region: Region) -> list[Linear]:
    """Intervals become names of their own in the region. The last branch takes the rest."""
    *others, last = box.possible
    names = [Atom("", (choice, str(branch))) for branch in others]
    for name, branch in zip(names, others, strict=True):
        region.bounds[name] = Fraction(box.lower[branch]), Fraction(box.upper[branch])
    rest = Linear(Fraction(1), dict.fromkeys(names, Fraction(-1)))
    low, high = (Linear(Fraction(bounds[last]), {}) for bounds in (box.lower, box.upper))
    region.slacks.extend([combination((1, rest), (-1, low)), combination((1, high), (-1, rest))])
    return [*(Linear(Fraction(0), {name: Fraction(1)}) for name in names), rest]


def _products_of_others(factors: Array) -> Array:
    """Along each row, without dividing, since a factor may be 0."""
    ones = np.ones((len(factors), 1))
    before = np.hstack([ones, factors[:, :-1]]).cumprod(1)
    return before * np.hstack([ones, factors[:, :0:-1]]).cumprod(1)[:, ::-1]


def _highest(function: Callable[[Array], tuple[float, Array]], polytope: Polytope) -> Array:
    """Local ascent from the best of many points. The function gives its gradient too."""
    centre, (freedom, sides) = centre_of(polytope), interior(polytope)
    if not freedom.size:
        return centre
    room, normals = sides[:, 0] + sides[:, 1:] @ centre, sides[:, 1:] @ freedom

    def reach(move: Array) -> float:
        """From the centre: 1 on the boundary."""
        return float((-(normals @ move) / room).max())

    def height(move: Array) -> float:
        return function(centre + freedom @ move)[0]

    directions = np.random.default_rng(0).normal(size=(_CANDIDATES, freedom.shape[1]))
    moves = [*np.unique((extremes(polytope) - centre) @ freedom, axis=0)]
    moves += [direction / reach(direction) for direction in directions]
    moves.sort(key=height, reverse=True)
    # Rare outcomes make all heights small, and the optimiser's tolerance is absolute.
    scale = height(moves[0]) - height(moves[-1]) or 1.0

    def loss(move: Array) -> tuple[float, Array]:
        value, gradient = function(centre + freedom @ move)
        return -value / scale, -(gradient @ freedom) / scale

    inside = {"type": "ineq", "fun": lambda move: room + normals @ move, "jac": lambda _: normals}
    found = [np.zeros(freedom.shape[1]), moves[0]]
    for start in (found[0], *moves[: len(moves) // 2 : len(moves) // (2 * _CLIMBS)]):
        end = minimize(loss, start, jac=True, method="SLSQP", constraints=inside, tol=1e-14).x
        found.append(end / max(1.0, reach(end)))
    return centre + freedom @ max(found, key=height)
