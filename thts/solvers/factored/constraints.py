"""The program's constraints, as sums of factors that may be above 0 in no state.

With V = sum of w[k] * h[k], there is a *case* for each action, and one for each kind of ending:

    reward + discount * E[V(next state)] - V(state) <= 0    where the action applies
    goal reward / discount - V(state) <= 0                  in a goal
    -V(state) <= 0                                          where no action applies
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from thts.solvers.factored.effect_trees import ActionRule, Reader, Tests
from thts.solvers.factored.elimination import Order, choose_order, maximise
from thts.solvers.factored.factors import (
    MOST_ENTRIES,
    ONE,
    ZERO,
    Array,
    Factor,
    Scope,
    TooLarge,
    indicator,
    joint_sizes,
    only_where,
    product,
    stacked,
)
from thts.solvers.factored.projection import Conjunction, Projector

_PRICE_OF_A_TERM = 2048  # in entries: the calls that handle it, which a batch makes only once
_PRICE_OF_STORING = 4  # an entry, where making one in passing costs 1


class Case(NamedTuple):
    features: list[Factor]  # [basis function] what its weight multiplies
    fixed: dict[Scope, Factor]  # rewards, and minus infinity where the case does not apply


class Cases:
    def __init__(self, reader: Reader, basis: Sequence[Conjunction], discount: float) -> None:
        self._reader, self._basis, self._projector = reader, basis, Projector(discount)

    def of_action(self, rule: ActionRule, *limits: Factor) -> Case:
        features = [self._projector.gain(function, rule.effect) for function in self._basis]
        return _case(features, [*rule.effect.rewards, *self.where(rule.precondition), *limits])

    def of_ending(self, value: float, limits: Iterable[Factor]) -> Case:
        features = [product(map(indicator, function)) * -1.0 for function in self._basis]
        return _case(features, [ONE * value, *limits])

    def where(self, tests: Tests) -> list[Factor]:
        return [only_where(self._reader.truth((test,))) for test in tests]

    def unless(self, tests: Tests) -> Factor:
        return only_where(ONE - self._reader.truth(tests))


def _case(features: list[Factor], terms: Iterable[Factor]) -> Case:
    fixed: dict[Scope, Factor] = {}
    for term in terms:
        fixed[term.scope] = fixed[term.scope] + term if term.scope in fixed else term
    return Case(features, fixed)


class Batch(NamedTuple):
    """Cases of much the same shape, stacked so that one elimination serves them all."""

    terms: list[Factor]  # the features, and then the fixed ones
    order: Order  # for the maximum over states
    nature_order: Order  # for nature's response in one state

    @property
    def size(self) -> int:
        return self.terms[0].table.shape[-1]

    def weighted(self, weights: Array) -> list[Factor]:
        features = [term * weight for term, weight in zip(self.terms, weights, strict=False)]
        return features + self.terms[len(weights) :]

    def highest_sums(self, weights: Array, points: Array) -> Array:
        """[case] over all states. `points[variable, case]` is set to where they are."""
        return maximise(self.weighted(weights), self.order, points)

    def sums_in(self, state: Sequence[int], weights: Array, sign: float) -> Array:
        """[case] with nature making them highest, or lowest if `sign` is -1."""
        factors, certain = [], np.zeros(self.size)
        scales = sign * np.append(weights, np.ones(len(self.terms) - len(weights)))
        for term, scale in zip(self.terms, scales.tolist(), strict=True):
            known = tuple([state[variable] for variable in term.scope if variable < len(state)])
            table = term.table[known] * scale
            if table.ndim == 1:
                certain += table
            else:
                factors.append(Factor(term.scope[len(known) :], table))
        return sign * (certain + maximise(factors, self.nature_order))


class Batcher:
    """`limit` bounds the entries that one pass over all the cases makes and reads."""

    def __init__(self, atom_count: int, nature_helps: bool, limit: int) -> None:
        self._atom_count, self._nature_helps, self._limit = atom_count, nature_helps, limit
        self._sizes: dict[int, int] = {}
        self._order = cache(lambda scopes: choose_order(scopes, self._sizes))

    def check(self, case: Case, count: int) -> None:
        """Refuses early if `count` cases like this one would be too many."""
        self._check_price(count * self._layout([case]).price)

    def batches(self, cases: Sequence[Case]) -> list[Batch]:
        groups = list(self._groups(cases))
        self._check_price(sum(len(group) * layout.price for group, layout in groups))
        return [
            Batch(list(map(stacked, _columns(group))), layout.order, layout.nature_order)
            for group, layout in groups
        ]

    def _check_price(self, price: int) -> None:
        if price > self._limit:
            raise TooLarge(
                f"variable elimination needs {price:,} entries, and {self._limit:,} is the most"
            )

    def _groups(self, cases: Sequence[Case]) -> Iterator[tuple[Sequence[Case], _Layout]]:
        """In order. They are halved until sharing a shape costs little."""
        alone = self._layout(cases[:1])
        fair = alone.price + _PRICE_OF_A_TERM * len(cases[0].features)
        try:
            layout = self._layout(cases)
        except TooLarge:
            layout = None
        if len(cases) == 1:
            yield cases, alone
        elif layout and layout.price <= min(fair, 2 * MOST_ENTRIES / len(cases)):
            yield cases, layout
        else:
            yield from self._groups(cases[: len(cases) // 2])
            yield from self._groups(cases[len(cases) // 2 :])

    def _layout(self, cases: Sequence[Case]) -> _Layout:
        shapes = [joint_sizes(set(column)) for column in _columns(cases)]
        for shape in shapes:
            self._sizes |= shape
        atoms = {tuple(v for v in shape if v < self._atom_count) for shape in shapes}
        choices = {tuple(v for v in shape if v >= self._atom_count) for shape in shapes}
        order = self._order(frozenset(map(tuple, shapes) if self._nature_helps else atoms))
        nature_order = self._order(frozenset(choices))
        stored = sum(math.prod(shape.values()) for shape in shapes)
        price = order.entries + nature_order.entries + _PRICE_OF_STORING * stored
        return _Layout(order, nature_order, price)


class _Layout(NamedTuple):
    order: Order
    nature_order: Order
    price: int  # for each case


def _columns(cases: Sequence[Case]) -> Iterator[Sequence[Factor]]:
    yield from zip(*(case.features for case in cases), strict=True)
    for scope in dict.fromkeys(scope for case in cases for scope in case.fixed):
        yield [case.fixed.get(scope, ZERO) for case in cases]
