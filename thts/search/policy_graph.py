"""The pessimistic policy of a search, read out into arrays that outlive its graph."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline
from thts.compiled.machine import copy_words
from thts.compiled.memory import zeros
from thts.compiled.pointers import window
from thts.compiled.records import Floats, Ints, Record, Words, record
from thts.search.common.values import score
from thts.search.context import Search
from thts.search.dp.bellman import q_value
from thts.search.dp.component import set_responses_aside
from thts.search.graph.state_table import NONE, words_of

# In place of an action.
GOAL, DEAD_END, GIVEN_UP, UNEXPLORED = range(-4, 0)


class PolicyGraph(NamedTuple):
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
class PolicyColumns(Record):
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
def _position(table: PolicyColumns, node: int) -> int:
    if table.positions[node] == 0:
        table.nodes[table.count] = node
        table.count += 1
        table.positions[node] = table.count
    return table.positions[node] - 1


@inline
def _read_state(search: Search, table: PolicyColumns, position: int) -> None:
    graph, index = search.graph, table.nodes[position]
    pessimistic, row = graph.pessimistic[index], graph.states.rows[graph.nodes[index].state]
    key, edge = words_of(graph.states, row.abstract), graph.edges[pessimistic.edge]
    copy_words(key, window(table.keys, position * len(key), len(key)))
    table.goal_probabilities[position] = pessimistic.value.goal_probability
    table.costs[position] = pessimistic.value.cost
    if search.objective.is_discounted:
        table.costs[position] = (
            0.0 if row.is_goal else score(pessimistic.value, search.steering.penalty)
        )
    if pessimistic.edge != NONE:
        table.actions[position] = edge.action
    elif row.is_goal or row.heuristic == math.inf:
        table.actions[position] = GOAL if row.is_goal else DEAD_END
    else:
        table.actions[position] = GIVEN_UP if graph.nodes[index].solved else UNEXPLORED
    if edge.tree != NONE:
        set_responses_aside(search.sweep.component, graph.nodes[index], False)
        q_value(
            search.backups, graph.pessimistic, pessimistic.edge
        )  # nature responds to this bound
    for link in range(edge.first_outcome, edge.outcome_end):
        outcome, at = graph.outcomes[link], table.transition_count
        table.probabilities[at], table.step_costs[at] = outcome.probability, outcome.cost
        table.targets[at] = _position(table, outcome.node)
        table.transition_count += 1
    table.ends[position] = table.transition_count
    if edge.tree != NONE:
        set_responses_aside(search.sweep.component, graph.nodes[index], True)


@Entry
def _read(search: Search, table: PolicyColumns) -> None:
    read, work = 0, search.meter.work
    for start in range(len(table.roots)):
        table.roots[start] = _position(table, table.roots[start])
        while read < table.count:
            _read_state(search, table, read)
            read += 1
    search.meter.work = work


def read_policy(search: Search, roots: Sequence[int]) -> PolicyGraph:
    graph = search.graph
    nodes, outcomes, words = graph.node_count, graph.outcome_count, graph.states.word_count
    columns = PolicyColumns(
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
    return PolicyGraph._make(
        [
            columns.keys.reshape(-1, words)[: columns.count],
            *(column[: columns.count] for column in by_state),
            *(column[: columns.transition_count] for column in by_transition),
            columns.roots,
        ]
    )
