"""Policy evaluation: elimination and iteration take turns on a chain, until either has solved it.

Elimination is quick on sparse chains, and iteration on those that mix quickly. Neither can be told
in advance, so the one that solved the last chain gets most of the work.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import Arena
from thts.compiled.records import Record, record
from thts.search.dp.chain import Chain, Equation, make_chain
from thts.search.dp.iteration import (
    CONVERGED,
    Iteration,
    Partial,
    begin_iteration,
    iterate,
    make_iteration,
)
from thts.search.dp.state_elimination import (
    BYTES_PER_TRANSITION,
    OUT_OF_ROOM,
    SOLVED,
    Elimination,
    SparseRow,
    begin_elimination,
    begin_with_new_constants,
    eliminate,
    make_elimination,
)

BYTES_PER_STATE = 4 + sum(row.numba_type.size for row in (Equation, SparseRow, Partial))

_TURN = 2000  # work
_HEAD_START = 100_000  # elimination is the more precise, so it always gets the small chains
_FAVOUR = 4


@record
class Evaluator(Record):
    chain: Chain
    elimination: Elimination
    iteration: Iteration
    lead: int  # the work that elimination may do before iteration has a turn
    favours_iteration: bool


def make_evaluator(arena: Arena, states: int, transitions: int, fill_bytes: int) -> Evaluator:
    """Elimination gives up on a chain that it would grow past `fill_bytes`."""
    return Evaluator(
        chain=make_chain(arena, states, transitions),
        elimination=make_elimination(arena, states, fill_bytes // BYTES_PER_TRANSITION),
        iteration=make_iteration(arena, states),
    )


@inline
def begin_evaluation(evaluator: Evaluator) -> None:
    """Once the chain is written. One of residuals has the transitions of the last."""
    chain = evaluator.chain
    if chain.is_residual and evaluator.elimination.phase == SOLVED:
        begin_with_new_constants(evaluator.elimination)
        evaluator.lead = 1 << 62
        return
    begin_elimination(evaluator.elimination)
    begin_iteration(evaluator.iteration)
    without_fill = 16 * (chain.count + chain.transition_count)
    evaluator.lead = _HEAD_START + without_fill * (not evaluator.favours_iteration)


@kernel
def evaluate_further(evaluator: Evaluator) -> bool:
    """Takes one turn, whose work it leaves in the chain. Tells whether the chain has its values."""
    chain, elimination = evaluator.chain, evaluator.elimination
    chain.work = 0
    if evaluator.lead > 0 and elimination.phase != OUT_OF_ROOM:
        eliminate(elimination, chain, _TURN)
        evaluator.lead -= chain.work * (_FAVOUR if evaluator.favours_iteration else 1)
        evaluator.favours_iteration &= elimination.phase != SOLVED
        return elimination.phase == SOLVED
    iterate(evaluator.iteration, chain, _TURN)
    evaluator.lead += chain.work * (1 if evaluator.favours_iteration else _FAVOUR)
    evaluator.favours_iteration |= evaluator.iteration.phase == CONVERGED
    return evaluator.iteration.phase == CONVERGED
