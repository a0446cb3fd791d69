"""Variable elimination: the maximum of a sum of factors, at a price set by their overlaps."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from thts.solvers.factored.factors import MOST_ENTRIES, Array, Factor, Scope, TooLarge, total
from thts.solvers.factored.time_limit import check_time


class Order(NamedTuple):
    variables: tuple[int, ...]
    entries: int  # of all the tables that it makes, for one case
    width: int  # the most variables in one of them


def choose_order(scopes: Iterable[Scope], sizes: Mapping[int, int]) -> Order:
    """Next is always the variable whose going links the fewest others, then the smallest table."""
    neighbours: dict[int, set[int]] = defaultdict(set)  # each is among its own
    for scope in scopes:
        for variable in scope:
            neighbours[variable].update(scope)

    def price(variable: int) -> tuple[float, int, int]:
        check_time()
        near = neighbours[variable]
        size = math.prod(map(sizes.__getitem__, near))
        links = math.inf if size > MOST_ENTRIES else sum(len(near - neighbours[v]) for v in near)
        return links, size, variable

    prices = {variable: price(variable) for variable in neighbours}
    variables, entries, width = [], 0, 0
    while prices:
        _, size, variable = min(prices.values())
        if size > MOST_ENTRIES:
            raise TooLarge(
                f"variable elimination needs a table over {len(neighbours[variable])} or more "
                "atoms and choices"
            )
        variables.append(variable)
        entries, width = entries + size, max(width, len(neighbours[variable]))
        near = neighbours.pop(variable) - {variable}
        del prices[variable]
        for other in near:
            neighbours[other] |= near
            neighbours[other].remove(variable)
        prices |= {other: price(other) for other in near}
    return Order(tuple(variables), entries, width)


def maximise(factors: Iterable[Factor], order: Order, points: Array | None = None) -> Array:
    """The maximum of their sum in each case. `points[variable, case]` is set to where it is."""
    rank = {variable: position for position, variable in enumerate(order.variables)}
    buckets: list[list[Factor]] = [[] for _ in range(len(rank) + 1)]

    def place(factor: Factor) -> None:
        buckets[min(map(rank.__getitem__, factor.scope), default=-1)].append(factor)

    for factor in factors:
        place(factor)
    choices = []
    for variable, bucket in zip(order.variables, buckets, strict=False):
        check_time()
        joint = total(bucket)
        bucket.clear()
        axis = joint.scope.index(variable)
        rest = joint.scope[:axis] + joint.scope[axis + 1 :]
        best, *others = np.moveaxis(joint.table, axis, 0)
        choice = np.zeros(best.shape, np.int16)
        for value, option in enumerate(others, 1):  # far faster than argmax on a short axis
            choice[option > best] = value
            best = np.maximum(best, option)
        choices.append((variable, Factor(rest, choice)))
        place(Factor(rest, best))
    if points is not None:
        cases = np.arange(points.shape[1])
        for variable, chosen in reversed(choices):
            points[variable] = chosen.at(points, cases)
    return total(buckets[-1]).table
