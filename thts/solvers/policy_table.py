"""What a solution adds to the search's policy graphs: unsearched starts, and goal probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.compiled.entries import Entry
from thts.compiled.memory import Arena
from thts.compiled.pointers import window
from thts.model.applicability import holds
from thts.model.operators import Operators
from thts.search.common.values import ARRIVED, GIVE_UP, NOTHING
from thts.search.dp.chain import add_equation, add_transition, clear
from thts.search.dp.evaluation import Evaluator, begin_evaluation, evaluate_further, make_evaluator
from thts.search.policy_graph import GOAL, UNEXPLORED, PolicyColumns, PolicyGraph

_FILL_BYTES = 10**8
_TURNS_PER_CALL = 1000  # Ctrl-C gets in between two calls


@Entry
def _mark_goals(operators: Operators, table: PolicyColumns) -> None:
    for state in range(len(table.actions)):
        words = window(table.keys, state * operators.word_count, operators.word_count)
        table.actions[state] = holds(operators, operators.goal, words)


def in_goal(operators: Operators, keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    columns = PolicyColumns(keys=keys, actions=np.zeros(len(keys), np.int32))
    if len(keys):
        _mark_goals(operators, columns)
    return columns.actions > 0


def unsearched(keys: NDArray[np.int64], is_goal: NDArray[np.bool_], cost: float) -> PolicyGraph:
    """Starts that the budget did not reach. `cost` is that of an unexplored state."""
    none: NDArray[Any] = np.zeros(0, np.int32)
    return PolicyGraph(
        keys,
        np.where(is_goal, GOAL, UNEXPLORED),
        is_goal.astype(float),
        np.where(is_goal, 0.0, cost),
        np.zeros(len(keys), np.int32),
        none,
        none,
        none,
        np.arange(len(keys), dtype=np.int32),
    )


def joined(tables: Sequence[PolicyGraph]) -> PolicyGraph:
    shifted, states, transitions = [], 0, 0
    for table in tables:
        shifted.append(
            table._replace(
                ends=table.ends + transitions,
                targets=table.targets + states,
                roots=table.roots + states,
            )
        )
        states, transitions = states + len(table.keys), transitions + len(table.targets)
    return PolicyGraph._make(map(np.concatenate, zip(*shifted, strict=True)))


@Entry
def _evaluate(evaluator: Evaluator, table: PolicyColumns) -> bool:
    """Tells whether it has finished."""
    chain = evaluator.chain
    if chain.count == 0:
        clear(chain, False)
        for state in range(len(table.ends)):
            for at in range(table.ends[state - 1] if state else 0, table.ends[state]):
                if table.targets[at] != state:
                    add_transition(chain, table.targets[at], table.probabilities[at])
            if table.actions[state] < 0:
                add_equation(chain, ARRIVED if table.actions[state] == GOAL else GIVE_UP, 1.0)
            else:
                add_equation(chain, NOTHING, 0.0)
        begin_evaluation(evaluator)
    for _ in range(_TURNS_PER_CALL):
        if evaluate_further(evaluator):
            for state in range(chain.count):
                table.goal_probabilities[state] = chain.equations[state].value.goal_probability
            return True
    return False


def with_goal_probabilities(table: PolicyGraph) -> PolicyGraph:
    """The search does not track them under a discount, where every policy arrives."""
    columns = PolicyColumns(
        **table._replace(goal_probabilities=np.zeros(len(table.keys)))._asdict()
    )
    if (table.actions == GOAL).any():
        evaluator = make_evaluator(Arena(), len(table.keys), len(table.targets), _FILL_BYTES)
        while not _evaluate(evaluator, columns):
            pass
    return table._replace(goal_probabilities=columns.goal_probabilities.clip(0, 1))
