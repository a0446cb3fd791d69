"""The adversary's half of the multilinear program: a corner for each choice in each context.

A variable's context is the atoms that all the terms which read it depend on, so a response makes no
factor wider. Whatever the responses, fixing them leaves a problem that is no worse for the agent
than the worst case.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from thts.solvers.factored.constraints import Batch
from thts.solvers.factored.factors import Array, Factor, Scope, total
from thts.solvers.factored.time_limit import check_time

_NOISE = 1e-9  # of a context's largest sum; a response stays unless another is better by more


class NaturePolicy:
    """For one batch. Its first responses are the first corners."""

    def __init__(self, batch: Batch, atom_count: int) -> None:
        self._open = batch
        self._readers: dict[int, list[int]] = defaultdict(list)  # variable -> positions of terms
        for position, term in enumerate(batch.terms):
            for variable in term.scope:
                if variable >= atom_count:
                    self._readers[variable].append(position)
        self._responses: dict[int, Factor] = {}
        for variable, positions in self._readers.items():
            common = set.intersection(*(set(batch.terms[at].scope) for at in positions))
            context = tuple(sorted(atom for atom in common if atom < atom_count))
            self._responses[variable] = Factor(context, np.zeros((2,) * len(context) + (1,), int))

    def fixed(self) -> Batch:
        """The batch under the present responses, with only atoms left."""
        return self._open._replace(terms=[self._answered(term) for term in self._open.terms])

    def respond_to(self, weights: Array) -> bool:
        """Each variable in turn lowers the mean sum in its contexts. Tells whether any moved."""
        terms, has_moved = self._open.weighted(weights), False
        for variable, positions in self._readers.items():
            response = self._responses[variable]
            scope = (*response.scope, variable)
            sums = total(
                _mean(self._answered(terms[at], variable), scope) for at in positions
            ).table
            held = np.take_along_axis(sums, response.table[..., None, :], -2)[..., 0, :]
            is_beaten = sums.min(-2) < held - _NOISE * abs(sums).max(-2)
            response.table = np.where(is_beaten, sums.argmin(-2), response.table)
            has_moved |= bool(is_beaten.any())
        return has_moved

    def _answered(self, term: Factor, but: int = -1) -> Factor:
        check_time()
        for variable in term.scope:
            if variable in self._responses and variable != but:
                axis = term.scope.index(variable)
                corners = self._responses[variable].over(term.scope)
                table = np.take_along_axis(term.table, corners, axis).squeeze(axis)
                term = Factor(term.scope[:axis] + term.scope[axis + 1 :], table)
        return term


def _mean(factor: Factor, scope: Scope) -> Factor:
    others = tuple(axis for axis, variable in enumerate(factor.scope) if variable not in scope)
    return Factor(scope, factor.table.mean(others))
