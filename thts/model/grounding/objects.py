"""A problem's objects, numbered in order of name so that the order in the file never matters."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from thts.ppddl.lifted import Problem


class Objects:
    def __init__(self, problem: Problem) -> None:
        self._declared = {**problem.domain.constants, **problem.objects}
        self._supertypes = problem.domain.supertypes
        self._members: dict[tuple[str, ...], NDArray[np.int64]] = {}
        self.names = sorted(self._declared)
        self.index = {name: index for index, name in enumerate(self.names)}

    def indices(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self.index.__getitem__, names))

    def named(self, indices: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, indices))

    def of_type(self, types: tuple[str, ...]) -> NDArray[np.int64]:
        """The objects that belong to any of the types."""
        if types not in self._members:
            below = {name for name, above in self._supertypes.items() if above.intersection(types)}
            self._members[types] = np.flatnonzero(
                [not below.isdisjoint(self._declared[name]) for name in self.names]
            )
        return self._members[types]
