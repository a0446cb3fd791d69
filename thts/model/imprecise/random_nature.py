"""A random nature. One number, `nature_seed`, fixes a distribution in every credal set: it lies a
random part of the way from the set's centre to one of some extremes.

Sets of one family take theirs from the same assignments of its names. A point between two allowed
assignments is allowed too, so a round never breaks a constraint. The centre is also their nominal
distribution.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from thts.compiled.kernels import kernel
from thts.compiled.machine import uniform_at
from thts.compiled.records import Floats
from thts.model.arrays import ungrouped
from thts.model.imprecise.credal import CredalSet
from thts.model.imprecise.named import MOST_LINKED, NamedProbabilities, Region
from thts.model.operators import Operators
from thts.ppddl.expressions import ROUNDING, AmountError
from thts.ppddl.lifted import Atom

_MOST_EXTREMES = 64  # of names that only have bounds

_Member = tuple[int, int]  # the position of its operators, and its number there


@kernel
def draw_under_nature(operators: Operators, choice: int, nature_seed: int, draw: float) -> int:
    """A position in `children`."""
    credal = operators.credal_sets[operators.credal[choice]]
    strength = uniform_at(nature_seed, 2 * credal.nature_key)
    extreme = int(uniform_at(nature_seed, 2 * credal.nature_key + 1) * credal.extreme_count)
    first, shares = operators.child_start[choice], operators.nature_points
    for branch in range(credal.width - 1):
        centre = shares[credal.first_point + branch]
        far = shares[credal.first_point + (1 + extreme) * credal.width + branch]
        draw -= centre + strength * (far - centre)
        if draw < 0:
            return first + branch
    return first + credal.width - 1


def fill_random_nature(
    tables: Sequence[tuple[Operators, list[CredalSet]]], named: NamedProbabilities
) -> None:
    families: dict[Atom | _Member, dict[_Member, CredalSet]] = defaultdict(dict)
    for table, (_, sets) in enumerate(tables):
        for number, found in enumerate(sets, 1):
            family = named.family_of(found.names[0]) if found.names else (table, number)
            families[family][table, number] = found
    shares: list[list[float]] = [[] for _ in tables]
    moved: list[list[int]] = [[] for _ in tables]  # sets that have a new nominal distribution
    for key, members in enumerate(families.values(), 1):
        points = _points(list(members.values()), named)
        for ((table, number), found), rows in zip(members.items(), points, strict=True):
            row, possible = tables[table][0].credal_sets[number], rows[:, found.possible]
            row.first_point, row.extreme_count = len(shares[table]), len(rows) - 1
            row.nature_key = key
            shares[table] += possible.ravel().tolist()
            if abs(rows[0] - found.nominal).max() > ROUNDING and possible[0].min() > ROUNDING:
                moved[table].append(number)
    for (operators, _), flat, numbers in zip(tables, shares, moved, strict=True):
        operators.nature_points = np.array(flat)
        if numbers:
            _make_centres_nominal(operators, numbers)


def _make_centres_nominal(operators: Operators, numbers: list[int]) -> None:
    first = np.zeros(len(operators.credal_sets), np.int64)
    first[numbers] = [operators.credal_sets[number].first_point for number in numbers]
    choices = np.flatnonzero(np.isin(operators.credal, numbers))
    owners, branches = ungrouped(operators.child_start, operators.children, choices)
    ranks = np.arange(len(owners)) - owners.searchsorted(owners)
    positions = first[operators.credal[choices[owners]]] + ranks
    operators.probability[branches] = operators.nature_points[positions]


def _points(sets: list[CredalSet], named: NamedProbabilities) -> list[Floats]:
    """For each set of a family, [point, branch], with the centre first."""
    if all(found.forms == sets[0].forms for found in sets):
        return [np.array([sets[0].nominal, *sets[0].corners])] * len(sets)
    region = named.region(sets)
    assignments = None if region is None else _assignments(region)
    if region is None or assignments is None:
        return [np.array([found.nominal] * 2) for found in sets]
    values, zeros = dict(zip(region.bounds, assignments.T, strict=True)), np.zeros(len(assignments))
    return [
        np.column_stack(
            [
                sum((float(w) * values[name] for name, w in weights.items()), zeros + float(base))
                for base, weights in found.forms
            ]
        ).clip(0, 1)
        for found in sets
    ]


def _assignments(region: Region) -> Floats | None:
    """[point, name], with the centre first. None if there are none, or too many names to tell."""
    count = len(region.bounds)
    if not region.slacks:
        low, high = np.array(list(region.bounds.values()), float).T
        if 2**count <= _MOST_EXTREMES:
            is_high = np.array(list(product((False, True), repeat=count)))
        else:
            is_high = np.random.default_rng(0).random((_MOST_EXTREMES // 2, count)) < 0.5
            is_high = np.vstack([is_high, ~is_high])
        return np.vstack([(low + high) / 2, np.where(is_high, high, low)])
    if count > MOST_LINKED:
        return None
    from thts.model.imprecise.polytopes import centre_of, extremes  # SciPy is slow to import

    polytope = region.polytope()
    try:
        return np.vstack([centre_of(polytope), np.unique(extremes(polytope), axis=0)])
    except AmountError:
        return None
