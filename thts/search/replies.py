"""Nature's reply to one action in one state, for Python."""

from collections.abc import Sequence

import numpy as np

from thts.compiled.entries import Entry
from thts.compiled.machine import Random
from thts.compiled.memory import zeros
from thts.compiled.records import Record, Words, record
from thts.model.operators import Operators
from thts.model.successors import Step, apply, make_step
from thts.search.nature import Nature, chance_of, make_room_for_nature, offer_value, reply
from thts.search.shapes import Draft, add_listed, begin_shape, finished, make_draft
from thts.search.values import Value

_LIST, _REPLY = range(2)


@record
class _Request(Record):
    step: Step
    draft: Draft
    nature: Nature
    state: Words


@Entry
def _serve(request: _Request, job: int, argument: int) -> bool:
    """Lists the next outcome of an action, or replies to so many."""
    operators = request.nature.operators
    if job == _REPLY:
        reply(request.nature, finished(request.draft, argument), argument)
        return request.draft.is_loose or request.nature.has_given_bound
    if request.step.scripted == 0:
        begin_shape(request.draft)
    more = apply(operators, argument, request.state, request.step)
    add_listed(request.draft, operators, request.step)
    return more


class Replies:
    """For imprecise operators. States are the bytes of their words."""

    def __init__(self, operators: Operators, is_hostile: bool) -> None:
        self._request = _Request(
            step=make_step(operators, Random()),
            draft=make_draft(operators),
            nature=make_room_for_nature(operators, is_hostile),
            state=zeros(operators.word_count, np.int64),
        )
        self.has_given_bound = False

    def outcomes(self, action: int, state: bytes, limit: int) -> list[tuple[bytes, float]] | None:
        """Each way that the action can fall, with its cost, or None if there are over `limit`."""
        request, step, listed = self._request, self._request.step, []
        request.state[:], step.scripted = np.frombuffer(state, np.int64), 0
        request.draft.is_loose = request.nature.has_given_bound = False
        for _ in range(limit):
            more = _serve(request, _LIST, action)
            listed.append((step.successor.tobytes(), step.cost))
            if not more:
                return listed
        return None

    @property
    def is_loose(self) -> bool:
        """Whether a reply to the outcomes last listed may be one that nature is not allowed."""
        return self._request.draft.is_loose

    def chances(self, values: Sequence[Value], penalty: float) -> list[float]:
        """Of the outcomes last listed, if they are worth these values."""
        if len(values) == 1:
            return [1.0]
        nature = self._request.nature
        nature.penalty = penalty
        for position, value in enumerate(values):
            offer_value(nature, position, value)
        self.has_given_bound = _serve(self._request, _REPLY, len(values))
        return [chance_of(nature, position) for position in range(len(values))]
