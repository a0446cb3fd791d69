"""The states that a task can start in, as packed bits."""

import math
import random
from functools import cached_property
from typing import NamedTuple

from thts.model.applicability import pack
from thts.model.grounding.grounder import Grounding
from thts.model.operators import CHOICE, Operators, children_of, literals_changed
from thts.model.state_queries import StateQueries, draw_seed
from thts.model.successors import OUTCOME_LIMIT


class _Survey(NamedTuple):
    ways: int  # to take the choices below a node
    log_probability: float  # of the likeliest way
    atoms: list[int]  # that it makes true


class Starts:
    def __init__(self, grounding: Grounding) -> None:
        self._word_count = grounding.operators.word_count
        self._true = grounding.atoms.initial
        self.certain = pack(self._true, self._word_count).tobytes()
        opening = grounding.opening
        self._survey = _survey(opening, 0) if opening is not None else _Survey(1, 0.0, [])
        self._queries = StateQueries(opening) if opening is not None else None

    @cached_property
    def listed(self) -> list[tuple[float, bytes]] | None:
        """Each start with its probability, the likeliest first, or None if there are too many."""
        if self._queries is None:
            return [(1.0, self.certain)]
        if self._survey.ways > OUTCOME_LIMIT:
            return None
        outcomes = self._queries.outcomes(0, self.certain) or {}
        return sorted(((p, bits) for (bits, _), p in outcomes.items()), key=lambda pair: -pair[0])

    @property
    def likeliest(self) -> bytes:
        if self.listed:  # several ways can lead to one state, and only a list adds them up
            return self.listed[0][1]
        bits = self._true.copy()
        bits[self._survey.atoms] = True
        return pack(bits, self._word_count).tobytes()

    def sample(self, rng: random.Random, nature_seed: int = 0) -> bytes:
        if self._queries is None or len(self.listed or ()) == 1:
            return self.likeliest
        return self._queries.sample(0, self.certain, draw_seed(rng), nature_seed)[0]


def _survey(opening: Operators, node: int) -> _Survey:
    children = children_of(opening, node)
    below = [_survey(opening, child) for child in children]
    own = math.log(opening.probability[node])
    if opening.kind[node] == CHOICE:
        best = max(below, key=lambda branch: branch.log_probability)
        return best._replace(ways=sum(branch.ways for branch in below))
    return _Survey(
        math.prod(part.ways for part in below),
        own + sum(part.log_probability for part in below),
        [literal // 2 for literal in literals_changed(opening, node)]
        + [atom for part in below for atom in part.atoms],
    )
