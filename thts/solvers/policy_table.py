"""The policy that a search holds, read out into arrays that outlive its graph."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline
from thts.compiled.machine import copy_words
from thts.compiled.memory import Arena, zeros
from thts.compiled.pointers import window
from thts.compiled.records import Floats, Ints, Record, Words, record
from thts.model.applicability import holds
from thts.model.operators import Operators
from thts.search.context import Search
from thts.search.dp.bellman import q_value
from thts.search.dp.chain import add_equation, add_transition, clear
from thts.search.dp.evaluation import Evaluator, begin_evaluation, evaluate_further, make_evaluator
from thts.search.dp.sweep import RESTING, begin_sweep
from thts.search.states import NONE, words_of
from thts.search.values import ARRIVED, GIVE_UP, NOTHING, score

# In place of an action.
GOAL, DEAD_END, GIVEN_UP, UNEXPLORED = range(-4, 0)

_FILL_BYTES = 10**8
_TURNS_PER_CALL = 1000  # Ctrl-C gets in between two calls


class PolicyTable(NamedTuple):
    keys: NDArray[np.int64]  # [state, word] with the atoms forgotten that nothing can read
    actions: NDArray[np.int32]
    goal_probabilities: NDArray[np.float64]
    costs: NDArray[np.float64]
    ends: NDArray[np.int32]  # [state] of its transitions
    probabilities: NDArray[np.float64]  # [transition]
    step_costs: NDArray[np.float64]
    targets: NDArray[np.int32]
    roots: NDArray[np.int32]  # [start]


@record
class _Columns(Record):
    keys: Words
    actions: Ints
    goal_probabilities: Floats
    costs: Floats
    ends: Ints
    probabilities: Floats
    step_costs: Floats
    targets: Ints
    roots: Ints

    count: int
    transition_count: int
    nodes: Ints  # [state]
    positions: Ints  # [node] 1 + its state


@inline
def _position(table: _Columns, node: int) -> int:
    if table.positions[node] == 0:
        table.nodes[table.count] = node
        table.count += 1
        table.positions[node] = table.count
    return table.positions[node] - 1


@inline
def _read_state(search: Search, table: _Columns, position: int) -> None:
    graph, index = search.graph, table.nodes[position]
    held, row = graph.pessimistic[index], graph.states.rows[graph.nodes[index].state]
    key, edge = words_of(graph.states, row.key), graph.edges[held.edge]
    copy_words(key, window(table.keys, position * len(key), len(key)))
    table.goal_probabilities[position] = held.value.goal_probability
    table.costs[position] = held.value.cost
    if search.discounting.is_on:
        table.costs[position] = 0.0 if row.is_goal else score(held.value, search.recipe.penalty)
    if held.edge != NONE:
        table.actions[position] = edge.action
        q_value(search, graph.pessimistic, held.edge)  # for nature's response to this bound
    elif row.is_goal or row.heuristic == math.inf:
        table.actions[position] = GOAL if row.is_goal else DEAD_END
    else:
        table.actions[position] = GIVEN_UP if graph.nodes[index].solved else UNEXPLORED
    for link in range(edge.first_outcome, edge.outcome_end):
        outcome, at = graph.outcomes[link], table.transition_count
        table.probabilities[at], table.step_costs[at] = outcome.probability, outcome.cost
        table.targets[at] = _position(table, outcome.node)
        table.transition_count += 1
    table.ends[position] = table.transition_count


@Entry
def _read(search: Search, table: _Columns) -> None:
    read = 0
    for start in range(len(table.roots)):
        table.roots[start] = _position(table, table.roots[start])
        while read < table.count:
            _read_state(search, table, read)
            read += 1
    if search.has_nature and search.sweep.phase != RESTING:  # it has lost nature's responses
        begin_sweep(search, search.sweep.whole)


def read_policy(search: Search, roots: Sequence[int]) -> PolicyTable:
    graph = search.graph
    nodes, outcomes, words = graph.node_count, graph.outcome_count, graph.states.word_count
    columns = _Columns(
        keys=zeros(nodes * words, np.int64),
        roots=np.array(roots),
        **{name: zeros(nodes, np.int32) for name in ("actions", "ends", "nodes", "positions")},
        **{name: zeros(nodes, float) for name in ("goal_probabilities", "costs")},
        **{name: zeros(outcomes, float) for name in ("probabilities", "step_costs")},
        targets=zeros(outcomes, np.int32),
    )
    _read(search, columns)
    by_state = columns.actions, columns.goal_probabilities, columns.costs, columns.ends
    by_transition = columns.probabilities, columns.step_costs, columns.targets
    return PolicyTable._make(
        [
            columns.keys.reshape(-1, words)[: columns.count],
            *(column[: columns.count] for column in by_state),
            *(column[: columns.transition_count] for column in by_transition),
            columns.roots,
        ]
    )


@Entry
def _mark_goals(operators: Operators, table: _Columns) -> None:
    for state in range(len(table.actions)):
        words = window(table.keys, state * operators.word_count, operators.word_count)
        table.actions[state] = holds(operators, operators.goal, words)


def in_goal(operators: Operators, keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    columns = _Columns(keys=keys, actions=np.zeros(len(keys), np.int32))
    if len(keys):
        _mark_goals(operators, columns)
    return columns.actions > 0


def unsearched(keys: NDArray[np.int64], is_goal: NDArray[np.bool_], cost: float) -> PolicyTable:
    """Starts that the budget did not reach. `cost` is that of an unexplored state."""
    none: NDArray[Any] = np.zeros(0, np.int32)
    return PolicyTable(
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


def joined(tables: Sequence[PolicyTable]) -> PolicyTable:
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
    return PolicyTable._make(map(np.concatenate, zip(*shifted, strict=True)))


@Entry
def _evaluate(evaluator: Evaluator, table: _Columns) -> bool:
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


def with_goal_probabilities(table: PolicyTable) -> PolicyTable:
    """The search does not track them under a discount, where every policy arrives."""
    columns = _Columns(**table._replace(goal_probabilities=np.zeros(len(table.keys)))._asdict())
    if (table.actions == GOAL).any():
        evaluator = make_evaluator(Arena(), len(table.keys), len(table.targets), _FILL_BYTES)
        while not _evaluate(evaluator, columns):
            pass
    return table._replace(goal_probabilities=columns.goal_probabilities.clip(0, 1))
