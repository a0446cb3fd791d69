"""Gathers the credal sets of a forest's choices into the operator tables."""

import numpy as np

from thts.compiled.records import Rows
from thts.model.arrays import Indices
from thts.model.imprecise.credal import CredalSet
from thts.model.imprecise.named import NamedProbabilities
from thts.model.operators import CredalRow, Operators
from thts.ppddl.lifted import Atom


class CredalTables:
    def __init__(self) -> None:
        self.sets: list[CredalSet] = []
        self._choices: list[tuple[Indices, Indices]] = []  # nodes, and the number of each one's set

    def add(self, choices: Indices, cases: list[CredalSet], case_of: Indices) -> None:
        is_open = np.array([not case.is_precise for case in cases])
        if is_open.any():
            numbers = (len(self.sets) + np.cumsum(is_open)) * is_open
            self._choices.append((choices, numbers[case_of]))
            self.sets += [case for case in cases if not case.is_precise]

    def fill(self, operators: Operators, named: NamedProbabilities) -> None:
        operators.lower = operators.upper = operators.probability
        operators.is_imprecise = bool(self.sets)
        if not self.sets:
            return
        operators.credal = np.zeros(len(operators.kind), np.int32)
        for nodes, numbers in self._choices:
            operators.credal[nodes] = numbers
        operators.is_open = np.zeros(operators.action_count, np.uint8)
        above = np.flatnonzero(operators.credal)
        while len(above):
            operators.is_open[above[above < operators.action_count]] = True
            above = np.unique(operators.parent[above[above >= operators.action_count]])
        self._fill_sets(operators, named)

    def _fill_sets(self, operators: Operators, named: NamedProbabilities) -> None:
        operators.credal_sets = Rows(CredalRow, len(self.sets) + 1)
        corners: list[float] = []
        bounds: list[tuple[float, float]] = []
        first_bound, families = [0], dict[Atom, int]()
        for number, found in enumerate(self.sets, 1):
            possible = found.possible
            row = operators.credal_sets[number]
            row.first_corner, row.corner_count = len(corners), len(found.corners)
            row.width, row.is_segment = len(possible), found.is_segment
            row.has_all_corners, row.is_box = found.has_all_corners, found.is_box
            if found.names:
                row.family = families.setdefault(named.family_of(found.names[0]), number)
            corners += [corner[branch] for corner in found.corners for branch in possible]
            first_bound.append(len(bounds))
            bounds += [(found.lower[branch], found.upper[branch]) for branch in possible]
        operators.corners = np.array(corners)

        parents = operators.parent[operators.children]
        positions = np.flatnonzero(operators.credal[parents])
        ranks = positions - operators.child_start[parents[positions]]
        rows = np.array(bounds)[np.array(first_bound)[operators.credal[parents[positions]]] + ranks]
        operators.lower, operators.upper = operators.lower.copy(), operators.upper.copy()
        branches = operators.children[positions]
        operators.lower[branches], operators.upper[branches] = rows.T
