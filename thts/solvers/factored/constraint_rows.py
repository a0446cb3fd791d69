"""Rows of the linear program, each a sum that may not be above 0.

The columns are the weights, then one that is always 1, then *maxima*. A few terms that have some
variables to themselves get a column for their maximum over those, as in Guestrin's factored
program, so that one row stands for every value of them. Without that, a sum of many nearly
independent parts would take very many rows.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from thts.solvers.factored.constraints import Batch
from thts.solvers.factored.factors import Array, Factor
from thts.solvers.factored.time_limit import check_time

_MOST_ROWS_OF_A_MAXIMUM = 128
_ROWS_OF_MAXIMA = 32  # for each weight; more would slow every program down


class _Block(NamedTuple):
    columns: Array  # [entry, row]
    values: Array


class ConstraintRows:
    def __init__(self, batches: Sequence[Batch], feature_count: int) -> None:
        self._batches, self._one = batches, feature_count
        self.column_count = feature_count + 1
        self._room = _ROWS_OF_MAXIMA * feature_count
        self._loose = [set(range(len(batch.terms))) for batch in batches]  # terms in no maximum
        self._maxima: list[list[Factor]] = [[] for _ in batches]  # their values are columns
        blocks = [block for number in range(len(batches)) for block in self._add_maxima(number)]
        self.empty = csr_array((0, self.column_count))
        self.of_maxima = vstack([self.empty, *map(self._matrix, blocks)], format="csr")
        # Each of those rows has one entry past the weights and the 1: the maximum that it bounds.
        self._bounded = self.of_maxima.indices[self.of_maxima.indices > self._one] - self._one - 1

    def columns_at(self, weights: Array) -> Array:
        """The value of every column. A maximum over points that are all ruled out is 0."""
        maxima = np.full(self.column_count - self._one - 1, -np.inf)
        sums = self.of_maxima @ np.concatenate([weights, [1.0], np.zeros(len(maxima))])
        np.maximum.at(maxima, self._bounded, sums)
        return np.concatenate([weights, [1.0], np.nan_to_num(maxima, neginf=0.0)])

    def at(self, number: int, points: Array, cases: Array) -> csr_array:
        """The constraints of some cases of a batch, each at one point."""
        block = self._block(number, sorted(self._loose[number]), points, cases)
        maxima = [maximum.at(points, cases) for maximum in self._maxima[number]]
        return self._matrix(_with(block, maxima, 1.0))

    def _block(self, number: int, positions: list[int], points: Array, cases: Array) -> _Block:
        check_time()
        terms = self._batches[number].terms
        values = np.array([terms[position].at(points, cases) for position in positions])
        columns = np.minimum(positions, self._one)[:, None].repeat(len(cases), 1)
        return _Block(columns, values)

    def _matrix(self, block: _Block) -> csr_array:
        """Without the rows of points that are ruled out."""
        check_time()
        columns, values = (part[:, np.isfinite(block.values).all(0)] for part in block)
        entries, rows = np.nonzero(values)
        data = values[entries, rows], (rows, columns[entries, rows])
        return csr_array(data, shape=(values.shape[1], self.column_count))

    def _add_maxima(self, number: int) -> Iterator[_Block]:
        terms, loose = self._batches[number].terms, self._loose[number]
        readers: dict[int, set[int]] = defaultdict(set)
        for position, term in enumerate(terms):
            for variable in term.scope:
                readers[variable].add(position)
        for _, group in sorted(readers.items()):
            check_time()
            if not group <= loose:
                continue
            sizes = dict(sorted(chain.from_iterable(terms[at].sizes.items() for at in group)))
            room = min(self._room, _MOST_ROWS_OF_A_MAXIMUM) // math.prod(sizes.values())
            if not room:
                continue
            examples, kinds = _kinds_of_cases(terms[at] for at in group)
            if len(examples) <= room:
                loose -= group
                shared = {v: size for v, size in sizes.items() if not readers[v] <= group}
                maximum = self._new_maximum(shared, kinds)
                self._maxima[number].append(maximum)
                *values, kind = np.indices((*sizes.values(), len(examples))).reshape(
                    len(sizes) + 1, -1
                )
                points = np.zeros((max(sizes) + 1, len(kind)), int)
                points[list(sizes)] = values
                self._room -= len(kind)
                block = self._block(number, sorted(group), points, examples[kind])
                yield _with(block, [maximum.at(points, examples[kind])], -1.0)

    def _new_maximum(self, shared: dict[int, int], kinds: Array) -> Factor:
        shape = (*shared.values(), kinds.max() + 1)
        columns = self.column_count + np.arange(math.prod(shape)).reshape(shape)
        self.column_count += columns.size
        return Factor(tuple(shared), columns[..., kinds])


def _kinds_of_cases(terms: Iterable[Factor]) -> tuple[Array, Array]:
    """Cases are of one kind if these terms are equal. Gives one of each, and each case's kind."""
    tables = np.vstack([term.table.reshape(-1, term.table.shape[-1]) for term in terms])
    numbers: dict[bytes, int] = {}
    kinds = np.array([numbers.setdefault(case.tobytes(), len(numbers)) for case in tables.T])
    return np.unique(kinds, return_index=True)[1], kinds


def _with(block: _Block, columns: list[Array], value: float) -> _Block:
    values = np.full((len(columns), block.values.shape[1]), value)
    return _Block(np.vstack([block.columns, *columns]), np.vstack([block.values, values]))
