"""Asking the heuristic about states, in batches, and valuing leaves by its answers."""

import math

from thts.compiled.entries import PlugIn, call
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import copy_words
from thts.compiled.pointers import window
from thts.compiled.records import Ints, Record, Rows, record
from thts.heuristics.interface import LANES, StateBatch
from thts.search.common.choices import BELLMAN
from thts.search.common.configuration import Config, Steering
from thts.search.common.constants import Tuning
from thts.search.common.meter import Meter
from thts.search.common.objective import NO_GOAL_IN_SIGHT, Objective, leaf_value
from thts.search.common.values import GIVE_UP, NOTHING, Value, plus
from thts.search.graph.pools import Graph
from thts.search.graph.state_table import NONE, intern, words_of
from thts.search.model_interface import CompiledModel, is_terminal


@record
class Estimates(Record):
    graph: Graph
    model: CompiledModel
    config: Config
    tuning: Tuning
    objective: Objective
    steering: Steering
    meter: Meter

    heuristics: Rows[PlugIn]  # any may be empty; `steering` says which is in force
    batch: StateBatch
    batch_states: Ints  # [lane]
    work_per_batch: int  # beside what the heuristic counts for itself
    last_batch_work: int  # what it counted

    forgetter: PlugIn
    forgets: bool
    probation: int  # evaluations before forgetting must have paid
    merged_by_forgetting: int


@inline
def _abstract(estimates: Estimates) -> None:
    """Forgets, in each state of the batch, the atoms that nothing can read any more."""
    batch, states = estimates.batch, estimates.graph.states
    call(estimates.forgetter, batch)
    for lane in range(batch.count):
        row = states.rows[estimates.batch_states[lane]]
        if batch.values[lane] < math.inf and states.rows[row.abstract].representative == NONE:
            words = window(batch.states, lane * states.word_count, states.word_count)
            row.abstract = intern(states, words)
            abstract = states.rows[row.abstract]
            estimates.merged_by_forgetting += abstract.representative != NONE
            abstract.representative = abstract.representative or estimates.batch_states[lane]
    judged = estimates.meter.counts.evaluations - estimates.probation
    estimates.forgets = estimates.merged_by_forgetting >= estimates.tuning.paying_share * judged


@kernel
def flush_estimates(estimates: Estimates) -> None:
    batch, meter = estimates.batch, estimates.meter
    if batch.count == 0:
        return
    call(estimates.heuristics[estimates.steering.heuristic], batch)
    meter.counts.evaluations += batch.count
    for lane in range(batch.count):
        if estimates.objective.is_discounted:
            batch.values[lane] = min(batch.values[lane], NO_GOAL_IN_SIGHT)
        row = estimates.graph.states.rows[estimates.batch_states[lane]]
        row.heuristic = batch.values[lane]
        row.is_estimated = lane < batch.count - batch.unfinished
    if estimates.forgets:
        _abstract(estimates)
    meter.work += estimates.work_per_batch + batch.work
    estimates.last_batch_work, batch.count, batch.work = batch.work, 0, 0


@kernel
def queue_estimate(estimates: Estimates, state: int) -> None:
    """The state's estimate will be there after `flush_estimates`. Each is evaluated once."""
    batch, states, steering = estimates.batch, estimates.graph.states, estimates.steering
    row = states.rows[state]
    if row.is_estimated:
        return
    row.is_estimated, row.abstract = True, row.abstract or state
    words = words_of(states, state)
    row.is_goal = is_terminal(estimates.model, words)
    is_wasted = estimates.model.is_slow and steering.optimism == 1
    if not (row.is_goal or is_wasted) and estimates.heuristics[steering.heuristic].function:
        copy_words(words, window(batch.states, batch.count * len(words), len(words)))
        estimates.batch_states[batch.count] = state
        batch.count += 1
        if batch.count == LANES:
            flush_estimates(estimates)


@inline
def estimate_of(estimates: Estimates, state: int) -> Value:
    """What an evaluated state is worth before any search."""
    row = estimates.graph.states.rows[state]
    return leaf_value(estimates.objective, estimates.steering, row.heuristic, row.is_goal)


@kernel
def evaluate(estimates: Estimates, state: int) -> Value:
    queue_estimate(estimates, state)
    flush_estimates(estimates)
    return estimate_of(estimates, state)


@kernel
def queue_leaves_from(estimates: Estimates, first: int) -> None:
    """When all leaves are valued anew, one that is due takes those after it into its batch."""
    graph = estimates.graph
    if not graph.states.rows[graph.nodes[first].state].is_estimated:
        for index in range(first, min(first + 2 * LANES, graph.node_count)):
            if graph.nodes[index].first_edge == NONE:
                queue_estimate(estimates, graph.nodes[index].state)
                if estimates.batch.count == 0:
                    return


@inline
def representative_of(estimates: Estimates, state: int) -> int:
    """It differs at most in atoms that nothing can read."""
    rows = estimates.graph.states.rows
    if not rows[state].is_estimated:
        evaluate(estimates, state)
    abstract = rows[rows[state].abstract]
    abstract.representative = abstract.representative or state
    return abstract.representative


@kernel
def reset_leaf(estimates: Estimates, index: int) -> None:
    graph, node = estimates.graph, estimates.graph.nodes[index]
    row = graph.states.rows[node.state]
    value = evaluate(estimates, node.state)
    if row.is_goal or not estimates.steering.is_guided:
        node.risk = 0.0
    else:
        value = plus(plus(NOTHING, -math.expm1(-node.risk), GIVE_UP), math.exp(-node.risk), value)
    graph.optimistic[index].value = value
    node.solved = row.is_goal or row.heuristic == math.inf
    if node.solved and estimates.config.backup == BELLMAN:
        graph.pessimistic[index].value = value
