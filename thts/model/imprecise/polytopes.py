"""Linear programs on named probabilities: a central point, and the corners of a linear image."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space
from scipy.optimize import linprog
from scipy.spatial import ConvexHull

from thts.model.imprecise.credal import CredalSet
from thts.ppddl.expressions import AmountError

MOST_DIMENSIONS = 5
MOST_CORNERS = 128
_NOISE = 1e-9
_NEWTON_STEPS = 200

Array = NDArray[np.float64]
Forms = tuple[tuple[float, ...], ...]  # each is a constant, and then a weight for each variable


class Polytope(NamedTuple):
    bounds: tuple[tuple[float, float], ...]  # [variable]
    slacks: Forms  # none may be below 0

    def sides(self) -> Array:
        """The bounds as slacks, and the others."""
        (lows, highs), axes = np.array(self.bounds).T, np.eye(len(self.bounds))
        own = [np.column_stack([-lows, axes]), np.column_stack([highs, -axes])]
        return np.vstack([*own, *self.slacks])

    def farthest(self, direction: Array) -> Array:
        slacks = np.reshape(self.slacks, (-1, 1 + len(self.bounds)))
        options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
        result = linprog(
            -direction, -slacks[:, 1:], slacks[:, 0], bounds=self.bounds, options=options
        )
        if not result.success:
            raise AmountError("No values of the named probabilities meet all their constraints.")
        return result.x


@lru_cache(maxsize=1024)
def extremes(polytope: Polytope) -> Array:
    """A point farthest from each constraint, so that their mean is clear of all it can be."""
    return np.array([polytope.farthest(normal) for normal in polytope.sides()[:, 1:]])


@lru_cache(maxsize=1024)
def interior(polytope: Polytope) -> tuple[Array, Array]:
    """The directions that equalities leave free, as columns, and the sides that are not those."""
    point, sides = extremes(polytope).mean(0), polytope.sides()
    is_open = sides[:, 0] + sides[:, 1:] @ point > _NOISE
    return null_space(sides[~is_open, 1:]), sides[is_open]


@lru_cache(maxsize=1024)
def centre_of(polytope: Polytope) -> Array:
    """Where the product of the slacks is highest, which no order of the variables can change."""
    point, (freedom, sides) = extremes(polytope).mean(0), interior(polytope)
    for _ in range(_NEWTON_STEPS):
        scaled = sides[:, 1:] @ freedom / (sides[:, :1] + sides[:, 1:] @ point[:, None])
        step = np.linalg.lstsq(scaled, np.ones(len(scaled)))[0]
        size = np.linalg.norm(scaled @ step)
        point = point + freedom @ step / (1 + size)  # so damped, it stays inside
        if size < _NOISE:
            break
    return point


@lru_cache(maxsize=1024)
def image(polytope: Polytope, shares: Forms, centre: tuple[float, ...]) -> CredalSet:
    """The distributions that `shares` takes over the polytope, wherever none is below 0."""
    valid = polytope._replace(slacks=polytope.slacks + shares)
    constants, weights = np.array(shares)[:, 0], np.array(shares)[:, 1:]

    def farthest(direction: Array) -> Array:
        return cleaned(constants + weights @ valid.farthest(direction @ weights))

    axes = np.eye(len(shares))
    found = np.array([farthest(direction) for direction in (*axes, *-axes)])
    lower, upper = found.min(0), found.max(0)
    if (upper - lower).max() < _NOISE:
        lower = upper
    nominal = constants + weights @ centre
    if nominal.min() < -_NOISE or ((nominal > _NOISE) != (upper > 0)).any():
        nominal = constants + weights @ centre_of(valid)
    corners = _corners(farthest, found)
    return CredalSet(
        tuple(cleaned(nominal).tolist()),
        tuple(lower.tolist()),
        tuple(upper.tolist()),
        tuple(map(tuple, (found if corners is None else corners).tolist())),
        has_all_corners=corners is not None,
        is_box=False,
    )


def cleaned(shares: Array) -> Array:
    """Whether a branch can be ruled out must not hang on rounding."""
    shares = np.where(shares < 1e-13, 0.0, shares)
    return shares / shares.sum()


def _corners(farthest: Callable[[Array], Array], points: Array) -> Array | None:
    """Grows a hull until nothing lies beyond any facet. None if it is too large."""
    while True:
        across = null_space(points - points[0], _NOISE).T
        beyond = [farthest(direction) for direction in (*across, *-across)]
        beyond = [point for point in beyond if abs(across @ (point - points[0])).max() > _NOISE]
        if not beyond:
            break
        points = np.vstack([points, beyond[0]])
    basis = null_space(across).T
    if len(basis) <= 1:
        return np.array([farthest(direction) for direction in (*-basis, *basis)] or points[:1])
    facets: set[tuple[float, ...]] = set()
    while len(basis) <= MOST_DIMENSIONS:
        hull = ConvexHull(points @ basis.T)
        points, beyond = points[hull.vertices], []
        if len(points) > MOST_CORNERS:
            break
        for equation in hull.equations:
            if (facet := tuple(equation.round(9))) not in facets:
                facets.add(facet)
                normal = equation[:-1] @ basis
                if (point := farthest(normal)) @ normal + equation[-1] > _NOISE:
                    beyond.append(point)
        if not beyond:
            return points
        points = np.vstack([points, *beyond])
        points = points[np.unique(points.round(11), axis=0, return_index=True)[1]]
    return None
