"""The heuristic features of actions, always at unit costs.

A state gives each action a small code: whether it is applicable, and the marks that the heuristic
left on it. A table turns codes into features.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asnets.signature import canonical_form
from thts.compiled.entries import Entry, PlugIn, call
from thts.compiled.kernels import kernel
from thts.compiled.machine import copy_words
from thts.compiled.memory import zeros
from thts.compiled.pointers import window
from thts.compiled.records import Bytes, Ints, Record, Words, record
from thts.heuristics.estimator import make_heuristic
from thts.heuristics.hff import IN_PLAN
from thts.heuristics.interface import LANES, StateBatch, make_batch
from thts.heuristics.lmcut import ALONE_IN_A_CUT, IN_A_CUT, IN_THE_LAST_CUT
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxation import Relaxation, unit_cost_tables
from thts.memo import remembered
from thts.model.applicability import list_applicable
from thts.model.arrays import Indices, joined, keys_of
from thts.model.operators import Operators
from thts.model.task import Task
from thts.ppddl.lifted import Atom

NEEDED = IN_PLAN & IN_A_CUT  # either heuristic's mark on the actions that it counts
APPLICABLE = 8
CODE_COUNT = 16

FeatureName = Literal["relaxed-plan", "lm-cut"]


class FeatureSet(NamedTuple):
    heuristic: str
    masks: tuple[int, ...]  # a feature is 1 when a code has every bit of its mask

    def table(self) -> NDArray[np.float32]:
        """[code, feature]"""
        masks = np.array(self.masks)
        return (np.arange(CODE_COUNT)[:, None] & masks == masks).astype(np.float32)


FEATURES = {
    "relaxed-plan": FeatureSet("h-ff", (APPLICABLE, IN_PLAN, APPLICABLE | IN_PLAN)),
    "lm-cut": FeatureSet("lm-cut", (APPLICABLE, IN_A_CUT, ALONE_IN_A_CUT, IN_THE_LAST_CUT)),
}


@record
class Coder(Record):
    operators: Operators
    heuristic: PlugIn
    batch: StateBatch
    codes: Bytes  # [lane, action + 1] the heuristic's own marks
    actions: Ints
    states: Words  # [state, word] for `_encode_all`
    all_codes: Bytes  # [state, action]


def _canonical_ranks(task: Task) -> Indices:
    """Ties between supporters must not depend on the order in which parameters are written."""
    grounding, ranks = task.grounding, []
    for index, schema in enumerate(grounding.schemas):
        rows = grounding.actions[index].arguments(Atom("", canonical_form(schema)[1]))
        order = keys_of(rows, len(grounding.objects.names)).argsort()
        ranks.append(grounding.first_action[index] + order.argsort())
    return joined(ranks)


@remembered
def _tables(task: Task) -> Relaxation:
    return unit_cost_tables(task.grounding, _canonical_ranks(task))


def make_coder(task: Task, features: str) -> Coder:
    operators, options = task.operators, HeuristicOptions(task, unit_costs=True)
    options.tables = _tables(task)
    return Coder(
        operators=operators,
        heuristic=make_heuristic(FEATURES[features].heuristic, options),
        batch=make_batch(operators.word_count),
        codes=options.marks,
        actions=zeros(operators.action_count, np.int32),
    )


@kernel
def encode(coder: Coder, state: Words, applicable: Ints) -> None:
    copy_words(state, coder.batch.states)
    coder.batch.count = 1
    call(coder.heuristic, coder.batch)
    for index in range(len(applicable)):
        coder.codes[applicable[index]] |= APPLICABLE


@Entry
def _encode_all(coder: Coder, count: int) -> None:
    operators, batch = coder.operators, coder.batch
    words, actions = operators.word_count, operators.action_count
    for first in range(0, count, LANES):
        batch.count = min(LANES, count - first)
        copy_words(window(coder.states, first * words, batch.count * words), batch.states)
        call(coder.heuristic, batch)
        for lane in range(batch.count):
            codes = window(coder.all_codes, (first + lane) * actions, actions)
            copy_words(window(coder.codes, lane * (actions + 1), actions), codes)
            state = window(batch.states, lane * words, words)
            for index in range(list_applicable(operators, state, coder.actions)):
                codes[coder.actions[index]] |= APPLICABLE


def encode_all(coder: Coder, states: NDArray[np.int64]) -> NDArray[np.uint8]:
    """From [state, word] to [state, action]."""
    coder.states = states
    coder.all_codes = np.empty((len(states), coder.operators.action_count), np.uint8)
    _encode_all(coder, len(states))
    return coder.all_codes
