"""Tables of objects: the rows of a relation, and the bindings of variables."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.model.arrays import Indices, Mask, keys_of
from thts.model.grounding.datalog import Row
from thts.model.grounding.objects import Objects
from thts.ppddl.lifted import Atom


class Relation:
    """Distinct rows in lexicographic order, each with a value."""

    def __init__(self, rows: Mapping[Row, Any], arity: int, object_count: int) -> None:
        flat = np.fromiter(chain.from_iterable(rows), np.int64, len(rows) * arity)
        table = flat.reshape(len(rows), arity)
        keys = keys_of(table, object_count)
        order = np.argsort(keys)
        self.rows: Indices = table[order]
        self.values: NDArray[Any] = np.array(list(rows.values()))[order]
        self._keys = keys[order]
        self._object_count = object_count

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, rows: Indices) -> Indices:
        """The position of each row, or -1."""
        if not len(self):
            return np.full(len(rows), -1)
        keys = keys_of(rows, self._object_count)
        positions = np.minimum(self._keys.searchsorted(keys), len(self) - 1)
        return np.where(self._keys[positions] == keys, positions, -1)


class Bindings:
    """Many assignments of objects to the same variables."""

    def __init__(self, objects: Objects, variables: tuple[str, ...], rows: Indices) -> None:
        self.objects = objects
        self.variables = variables
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def none(cls, objects: Objects) -> Bindings:
        """The one assignment to no variables."""
        return cls(objects, (), np.zeros((1, 0), np.int64))

    def __getitem__(self, chosen: Mask) -> Bindings:
        return self if chosen.all() else Bindings(self.objects, self.variables, self.rows[chosen])

    def arguments(self, atom: Atom) -> Indices:
        """The atom's objects under each assignment."""
        table = np.empty((len(self), len(atom.arguments)), np.int64)
        for column, term in enumerate(atom.arguments):
            if term in self.variables:
                table[:, column] = self.rows[:, self.variables.index(term)]
            else:
                table[:, column] = self.objects.index[term]
        return table
