"""Solving a chain by state elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

Each state's equation in turn is put into those of the states that lead to it. Probabilities are
only added, multiplied and divided, so they keep their relative precision however seldom a cycle
is left. States go in rough order of predecessors times successors, which keeps the equations short.
"""

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import Arena
from thts.compiled.records import Floats, Int32, Ints, Record, Rows, record
from thts.search.common.values import GIVE_UP, LEAST, Value, kept_possible, plus
from thts.search.dp.chain import Chain, Equation, divided, normalise, substitute

_CLEARING, _COPYING, _ELIMINATING, _RELOADING, _REPEATING, _SUBSTITUTING = range(6)
SOLVED, OUT_OF_ROOM = range(6, 8)
BYTES_PER_TRANSITION = 28


@record
class SparseRow(Record):
    """An `Equation` that grows."""

    constant: Value
    exit: float
    leaving: float  # what it was divided by
    first: Int32
    end: Int32
    room: Int32  # the end of the positions set aside for it
    first_source: Int32  # a list of the rows that lead to it, linked by `next_source`; 0 for none
    source_count: Int32  # of those that are not eliminated
    position: Int32  # of the transition to it, in the row that is being added to
    is_queued: bool
    is_eliminated: bool


@record
class Elimination(Record):
    phase: int
    cursor: int
    rows: Rows[SparseRow]
    order: Ints  # the rows that are eliminated or queued, in that order
    eliminated: int
    queued: int
    most_fill: int  # predecessors times successors, for a row to be queued
    source: int  # the next that the row in hand is put into

    used: int
    targets: Ints
    probabilities: Floats
    source_count: int
    sources: Ints
    next_source: Ints
    weights: Floats  # with which a row was put into that source


def make_elimination(arena: Arena, states: int, transitions: int) -> Elimination:
    return Elimination(
        rows=Rows(SparseRow, states, arena),
        order=arena.zeros(states, np.int32),
        targets=arena.zeros(transitions, np.int32),
        probabilities=arena.zeros(transitions, np.float64),
        sources=arena.zeros(transitions + 1, np.int32),
        next_source=arena.zeros(transitions + 1, np.int32),
        weights=arena.zeros(transitions + 1, np.float64),
    )


@inline
def begin_elimination(solver: Elimination) -> None:
    solver.phase, solver.source_count = _CLEARING, 1
    solver.cursor = solver.eliminated = solver.queued = solver.used = 0
    solver.most_fill = solver.source = 0


@inline
def begin_with_new_constants(solver: Elimination) -> None:
    """For a chain that differs in nothing else from the one just solved."""
    solver.phase, solver.cursor = _RELOADING, 0


@inline
def _add(solver: Elimination, index: int, target: int, probability: float) -> None:
    """The row must have room, and its transitions their `position`."""
    row, column = solver.rows[index], solver.rows[target]
    if row.first <= column.position < row.end and solver.targets[column.position] == target:
        solver.probabilities[column.position] += probability
    elif target != index:
        solver.targets[row.end], solver.probabilities[row.end] = target, probability
        column.position, row.end = row.end, row.end + 1
        link = solver.source_count
        solver.sources[link], solver.next_source[link] = index, column.first_source
        column.first_source, solver.source_count = link, link + 1
        column.source_count += 1


@inline
def _has_room(solver: Elimination, count: int) -> bool:
    if max(solver.used, solver.source_count) + count > len(solver.targets):
        solver.phase = OUT_OF_ROOM
    return solver.phase != OUT_OF_ROOM


@inline
def _copy(solver: Elimination, chain: Chain, index: int, equation: Equation) -> None:
    if _has_room(solver, equation.end - equation.first):
        row = solver.rows[index]
        row.constant, row.exit = equation.constant, equation.exit
        row.first = row.end = solver.used
        for position in range(equation.first, equation.end):
            _add(solver, index, chain.targets[position], chain.probabilities[position])
        solver.used = row.room = row.end
        chain.work += 2 * (row.end - row.first)


@inline
def _queue_if_cheap(solver: Elimination, index: int) -> None:
    row = solver.rows[index]
    if not row.is_queued and row.source_count * (row.end - row.first) <= solver.most_fill:
        row.is_queued, solver.order[solver.queued] = True, index
        solver.queued += 1


@inline
def _put_into(solver: Elimination, index: int, pivot_index: int) -> float:
    """Gives the probability of the transition that it replaces."""
    row, pivot = solver.rows[index], solver.rows[pivot_index]
    targets, probabilities = solver.targets, solver.probabilities
    needed = row.end - row.first - 1 + pivot.end - pivot.first
    if not _has_room(solver, 2 * needed):
        return 0.0
    first = row.first
    if first + needed > row.room:
        first = solver.used
        solver.used = row.room = first + 2 * needed
    end, weight = first, 0.0
    for position in range(row.first, row.end):
        target = targets[position]
        if target == pivot_index:
            weight = probabilities[position]
        else:
            targets[end], probabilities[end] = target, probabilities[position]
            solver.rows[target].position = end
            end += 1
    row.first, row.end = first, end
    for position in range(pivot.first, pivot.end):
        _add(solver, index, targets[position], max(weight * probabilities[position], LEAST))
    share = max(weight, LEAST / pivot.exit) if pivot.exit else weight
    won, lost, _, _ = plus(row.constant, share, pivot.constant)
    _, _, cost, steps = plus(row.constant, weight, pivot.constant)
    row.constant = kept_possible(Value(won, lost, cost, steps), pivot.constant.goal_probability > 0)
    row.exit += share * pivot.exit
    return weight


@inline
def _eliminate_further(solver: Elimination, chain: Chain) -> None:
    index = solver.order[solver.eliminated]
    pivot = solver.rows[index]
    if not pivot.is_eliminated:
        if pivot.source_count * (pivot.end - pivot.first) > solver.most_fill:  # it has grown since
            solver.queued -= 1
            pivot.is_queued, solver.order[solver.eliminated] = False, solver.order[solver.queued]
            return
        pivot.leaving = normalise(pivot, solver.probabilities)  # type: ignore[arg-type]
        pivot.is_eliminated, solver.source = True, pivot.first_source
    if solver.source:
        link, solver.source = solver.source, solver.next_source[solver.source]
        source = solver.sources[link]
        row, solver.weights[link] = solver.rows[source], 0.0
        if not row.is_eliminated:
            solver.weights[link] = _put_into(solver, source, index)
            chain.work += row.end - row.first
            _queue_if_cheap(solver, source)
    if not solver.source:
        solver.eliminated += 1
        for position in range(pivot.first, pivot.end):
            solver.rows[solver.targets[position]].source_count -= 1
            _queue_if_cheap(solver, solver.targets[position])


@inline
def _repeat_further(solver: Elimination, chain: Chain) -> None:
    """Does to the constants what eliminating did."""
    if solver.phase == _RELOADING:
        solver.rows[solver.cursor].constant = chain.equations[solver.cursor].constant
    else:
        pivot = solver.rows[solver.order[solver.cursor]]
        pivot.constant = divided(pivot.constant, pivot.leaving) if pivot.leaving else GIVE_UP
        link = pivot.first_source
        while link:
            row = solver.rows[solver.sources[link]]
            row.constant = plus(row.constant, solver.weights[link], pivot.constant)
            link = solver.next_source[link]
            chain.work += 1
    solver.cursor += 1
    if solver.cursor == chain.count:
        solver.phase, solver.cursor, solver.eliminated = solver.phase + 1, 0, chain.count


@kernel
def eliminate(solver: Elimination, chain: Chain, work: int) -> None:
    """Goes on until `chain.work` reaches `work`. Once SOLVED, the chain has its values."""
    while chain.work < work and solver.phase < SOLVED:
        chain.work += 2
        index = solver.cursor
        if solver.phase == _SUBSTITUTING:
            solver.eliminated -= 1
            index = solver.order[solver.eliminated]
            chain.equations[index].value = substitute(
                chain,
                solver.rows[index],  # type: ignore[arg-type]
                solver.targets,
                solver.probabilities,
            )
            solver.phase += solver.eliminated == 0
        elif solver.phase > _ELIMINATING:
            _repeat_further(solver, chain)
        elif solver.eliminated < solver.queued:
            _eliminate_further(solver, chain)
        elif solver.eliminated == chain.count:
            solver.phase = _SUBSTITUTING
        elif index == chain.count:
            solver.cursor = 0
            if solver.phase == _ELIMINATING:
                solver.most_fill += 1 + solver.most_fill // 2
            else:
                solver.phase += 1
        else:
            solver.cursor += 1
            if solver.phase == _CLEARING:
                row = solver.rows[index]
                row.first_source = row.source_count = 0
                row.is_queued = row.is_eliminated = False
            elif solver.phase == _COPYING:
                _copy(solver, chain, index, chain.equations[index])
            else:
                _queue_if_cheap(solver, index)
