"""Nature's best response to one action in one state, for Python."""

from collections.abc import Sequence

import numpy as np

from thts.compiled.entries import Entry
from thts.compiled.machine import Random
from thts.compiled.memory import zeros
from thts.compiled.records import Record, Words, record
from thts.model.operators import Operators
from thts.model.successors import Step, apply, make_step
from thts.search.common.values import Value
from thts.search.robust.best_response import (
    BestResponse,
    chance_of,
    make_best_response,
    offer_value,
    respond,
)
from thts.search.robust.tree_builder import (
    TreeBuilder,
    add_listed,
    begin_tree,
    finished_tree,
    make_tree_builder,
)

_LIST, _RESPOND = range(2)


@record
class _Request(Record):
    step: Step
    builder: TreeBuilder
    nature: BestResponse
    state: Words


@Entry
def _serve(request: _Request, job: int, argument: int) -> bool:
    """Lists the next outcome of an action, or responds to so many."""
    operators = request.nature.operators
    if job == _RESPOND:
        respond(request.nature, finished_tree(request.builder, argument), argument)
        return request.builder.is_loose or request.nature.has_given_bound
    if request.step.scripted == 0:
        begin_tree(request.builder)
    more = apply(operators, argument, request.state, request.step)
    add_listed(request.builder, operators, request.step)
    return more


class Responses:
    """For imprecise operators. States are the bytes of their words."""

    def __init__(self, operators: Operators, is_hostile: bool) -> None:
        self._request = _Request(
            step=make_step(operators, Random()),
            builder=make_tree_builder(operators),
            nature=make_best_response(operators, is_hostile),
            state=zeros(operators.word_count, np.int64),
        )
        self.has_given_bound = False

    def outcomes(self, action: int, state: bytes, limit: int) -> list[tuple[bytes, float]] | None:
        """Each way that the action can fall, with its cost, or None if there are over `limit`."""
        request, step, listed = self._request, self._request.step, []
        request.state[:], step.scripted = np.frombuffer(state, np.int64), 0
        request.builder.is_loose = request.nature.has_given_bound = False
        for _ in range(limit):
            more = _serve(request, _LIST, action)
            listed.append((step.successor.tobytes(), step.cost))
            if not more:
                return listed
        return None

    @property
    def is_loose(self) -> bool:
        """Whether a response to the outcomes last listed may be one that nature is not allowed."""
        return self._request.builder.is_loose

    def chances(self, values: Sequence[Value], penalty: float) -> list[float]:
        """Of the outcomes last listed, if they are worth these values."""
        if len(values) == 1:
            return [1.0]
        nature = self._request.nature
        nature.penalty = penalty
        for position, value in enumerate(values):
            offer_value(nature, position, value)
        self.has_given_bound = _serve(self._request, _RESPOND, len(values))
        return [chance_of(nature, position) for position in range(len(values))]
