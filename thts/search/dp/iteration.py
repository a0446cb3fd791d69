"""Solving a chain by Gauss-Seidel passes, with bounds on what the passes to come would add.

Each pass adds to every state the value of the paths that leave the chain one pass later. What they
add for each unit of probability lies, from then on, between the least and the most that it is now
in any state (as in Quatmann and Katoen's sound value iteration, 2018). So the passes can stop once
the chain has mixed, long before it has been left. This suits chains too dense to eliminate.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import Arena
from thts.compiled.records import Record, Rows, record
from thts.search.common.values import GIVE_UP, NOTHING, TOLERANCE, Value, mean, plus
from thts.search.dp.chain import Chain

_CLEARING, _PASSING, _CHECKING, _WRITING, CONVERGED = range(5)
_PRECISION = TOLERANCE / 10
_INFINITE = Value(math.inf, math.inf, math.inf, math.inf)


@record
class Partial(Record):
    added: Value  # by the last pass
    staying: float  # the probability that no pass has accounted for
    total: Value


@record
class Iteration(Record):
    phase: int
    cursor: int
    partials: Rows[Partial]
    passes: int
    has_spread: bool  # in this pass, some part of some state's value ceased to be 0
    has_closed_states: bool  # from which no exit has been found
    least: Value  # added for each unit of probability
    most: Value
    largest: Value  # of the estimates' sizes


def make_iteration(arena: Arena, states: int) -> Iteration:
    return Iteration(partials=Rows(Partial, states, arena))


@inline
def begin_iteration(solver: Iteration) -> None:
    solver.phase, solver.cursor, solver.passes = _CLEARING, 0, 0


@inline
def _mass(value: Value) -> float:
    return value.goal_probability + value.failure_probability


@inline
def _least(a: Value, b: Value) -> Value:
    return Value(min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))


@inline
def _most(a: Value, b: Value) -> Value:
    return Value(max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))


@inline
def _size(value: Value) -> Value:
    return _most(value, plus(NOTHING, -1.0, value))


@inline
def _estimate(partial: Partial) -> Value:
    mass = _mass(partial.added)
    return plus(partial.total, partial.staying / mass, partial.added) if mass else partial.total


@inline
def _pass(solver: Iteration, chain: Chain, index: int) -> None:
    equation, partial = chain.equations[index], solver.partials[index]
    added, staying = NOTHING if solver.passes else equation.constant, 0.0
    for position in range(equation.first, equation.end):
        following = solver.partials[chain.targets[position]]
        added = plus(added, chain.probabilities[position], following.added)
        staying += chain.probabilities[position] * following.staying
    for part in range(len(added)):
        solver.has_spread |= partial.total[part] == 0 and added[part] != 0
    partial.added, partial.staying = added, staying
    partial.total = plus(partial.total, 1.0, added)
    solver.has_closed_states |= _mass(partial.total) == 0
    if _mass(added):
        rate = mean(added, _mass(added))
        solver.least, solver.most = _least(solver.least, rate), _most(solver.most, rate)
    elif added.cost or added.steps:
        solver.most = _INFINITE
    solver.largest = _most(solver.largest, _size(_estimate(partial)))
    chain.work += equation.end - equation.first


@inline
def _is_precise(solver: Iteration, chain: Chain, partial: Partial) -> bool:
    """A part that is 0 once the others have stopped spreading stays 0."""
    size = solver.largest if chain.is_residual else _size(_estimate(partial))
    precise = True
    for part in range(len(size) if partial.staying else 0):
        error = partial.staying * (solver.most[part] - solver.least[part])
        precise &= size[part] == 0 or error <= _PRECISION * size[part]
    return precise


@inline
def _close(solver: Iteration, chain: Chain) -> None:
    """States that can never leave the chain never arrive, whatever they spend."""
    for index in range(chain.count):
        if _mass(solver.partials[index].total) == 0:
            equation = chain.equations[index]
            equation.constant, equation.exit, equation.end = GIVE_UP, 1.0, equation.first
    begin_iteration(solver)


@inline
def _begin_pass(solver: Iteration) -> None:
    solver.phase, solver.cursor = _PASSING, 0
    solver.has_spread = solver.has_closed_states = False
    solver.least, solver.most, solver.largest = _INFINITE, plus(NOTHING, -1.0, _INFINITE), NOTHING


@inline
def _end_phase(solver: Iteration, chain: Chain) -> None:
    solver.passes += solver.phase == _PASSING
    if solver.phase == _CLEARING or solver.has_spread:
        _begin_pass(solver)
    elif solver.has_closed_states:
        _close(solver, chain)
    else:
        solver.phase, solver.cursor = solver.phase + 1, 0
        if solver.phase == CONVERGED:
            chain.error = plus(NOTHING, _PRECISION, solver.largest)


@kernel
def iterate(solver: Iteration, chain: Chain, work: int) -> None:
    """Goes on until `chain.work` reaches `work`. Once CONVERGED, the chain has its values."""
    while chain.work < work and solver.phase != CONVERGED:
        chain.work += 3
        if solver.cursor == chain.count:
            _end_phase(solver, chain)
            continue
        index, partial = solver.cursor, solver.partials[solver.cursor]
        solver.cursor += 1
        if solver.phase == _CLEARING:
            partial.added, partial.staying, partial.total = NOTHING, 1.0, NOTHING
        elif solver.phase == _PASSING:
            _pass(solver, chain, index)
        elif solver.phase == _WRITING:
            chain.equations[index].value = _estimate(partial)
        elif not _is_precise(solver, chain, partial):
            _begin_pass(solver)
