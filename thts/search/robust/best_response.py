"""Nature's best response: the distribution that is worst, or best, for given outcome values.

Within one choice it gives every branch its least, and then fills them in the order that it likes;
under linear constraints it takes a corner. Going up a choice tree so lets tied choices differ,
which is a bound. If they agree it is exact. If not, branch and bound holds one to each of its
corners in turn, since a multilinear function is extreme at a corner of each set.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Record, Rows, record
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT
from thts.search.common.configuration import Steering
from thts.search.common.meter import Meter
from thts.search.common.values import NOTHING, Value, is_better, plus
from thts.search.graph.pools import MOST_BRANCHES, Branch

_ROUNDING = 1e-13  # probability left over, which must not leak into a branch that can be ruled out


@record
class BranchValue(Record):
    """What is worked out for one branch."""

    value: Value
    share: float  # given the branch above
    chance: float  # given only the action; among the outcomes, as it was before the last response
    corner: int  # while the choice below is held to one: 1 + its number
    witness: int  # the first copy of that choice that can happen


@record
class BestResponse(Record):
    steering: Steering  # these two are for `edge_response`
    meter: Meter

    operators: Operators
    is_hostile: bool
    penalty: float
    outcomes: Rows[
        BranchValue
    ]  # [1 + outcome] so that they are the cells of a tree with one choice
    cells: Rows[BranchValue]  # [branch]
    has_response: bool
    best: Value  # for nature, of the responses found so far
    has_given_bound: bool  # in place of an exact response, at some time
    work: int


def make_best_response(operators: Operators, is_hostile: bool) -> BestResponse:
    return BestResponse(
        operators=operators,
        is_hostile=is_hostile,
        outcomes=Rows(BranchValue, OUTCOME_LIMIT + 1),
        cells=Rows(BranchValue, MOST_BRANCHES),
    )


@inline
def prefers(nature: BestResponse, value: Value, other: Value) -> bool:
    if nature.is_hostile:
        return is_better(other, value, nature.penalty)
    return is_better(value, other, nature.penalty)


@inline
def _fill(nature: BestResponse, tree: Rows[Branch], cells: Rows[BranchValue], row: int) -> None:
    end, left, child = row + tree[row].size, 1.0, row + 1
    while child < end:
        cells[child].share = tree[child].lower
        left -= tree[child].lower
        child += tree[child].size
    while left > _ROUNDING:
        chosen, child = row, row + 1
        while child < end:
            if cells[child].share < tree[child].upper and (
                chosen == row or prefers(nature, cells[child].value, cells[chosen].value)
            ):
                chosen = child
            child += tree[child].size
        if chosen == row:
            return
        cells[chosen].share = min(tree[chosen].upper, tree[chosen].lower + left)
        left -= tree[chosen].upper - tree[chosen].lower


@inline
def _mean(tree: Rows[Branch], cells: Rows[BranchValue], row: int) -> Value:
    total, child = NOTHING, row + 1
    while child < row + tree[row].size:
        total = plus(total, cells[child].share, cells[child].value)
        child += tree[child].size
    return total


@kernel
def _take_corner(
    nature: BestResponse, tree: Rows[Branch], cells: Rows[BranchValue], row: int, corner: int
) -> None:
    credal = nature.operators.credal_sets[tree[row].credal]
    position, child = credal.first_corner + corner * credal.width, row + 1
    while child < row + tree[row].size:
        cells[child].share = nature.operators.corners[position]
        position, child = position + 1, child + tree[child].size


@kernel
def _choose(nature: BestResponse, tree: Rows[Branch], cells: Rows[BranchValue], row: int) -> None:
    """Gives shares to the branches just below one."""
    branch = tree[row]
    if branch.credal:
        credal, held = nature.operators.credal_sets[branch.credal], cells[branch.first_copy].corner
        if held:
            return _take_corner(nature, tree, cells, row, held - 1)
        if credal.has_all_corners and not credal.is_box:
            chosen, best = 0, NOTHING
            for corner in range(credal.corner_count):
                _take_corner(nature, tree, cells, row, corner)
                value = _mean(tree, cells, row)
                if corner == 0 or prefers(nature, value, best):
                    chosen, best = corner, value
            return _take_corner(nature, tree, cells, row, chosen)
    return _fill(nature, tree, cells, row)


@inline
def _relax(nature: BestResponse, tree: Rows[Branch], count: int) -> Value:
    cells = nature.cells
    for row in range(len(tree) - 1, -1, -1):
        if tree[row].size == 1:
            cells[row].value = nature.outcomes[count].value
            count -= 1
        else:
            _choose(nature, tree, cells, row)
            cells[row].value = _mean(tree, cells, row)
    nature.work += len(tree)
    return cells[0].value


@inline
def _disagreement(tree: Rows[Branch], cells: Rows[BranchValue]) -> int:
    """Works out the chances. Gives a tied choice whose possible copies differ, or 0."""
    found, cells[0].chance = 0, 1.0
    for row in range(len(tree)):
        cells[row].witness = 0
        first_copy = cells[tree[row].first_copy]
        if first_copy.witness == 0 or cells[row].chance == 0:
            other = row + 1
            first_copy.witness = first_copy.witness or row * (cells[row].chance > 0)
        else:
            other = first_copy.witness + 1
        child = row + 1
        while child < row + tree[row].size:
            cells[child].chance = cells[row].chance * cells[child].share
            if found == 0 and abs(cells[child].share - cells[other].share) > _ROUNDING:
                found = tree[row].first_copy
            child, other = child + tree[child].size, other + tree[other].size
    return found


@kernel
def _search(nature: BestResponse, tree: Rows[Branch], count: int) -> bool:
    value, cells = _relax(nature, tree, count), nature.cells
    if nature.has_response and not prefers(nature, value, nature.best):
        return False
    tied = _disagreement(tree, cells)
    if tied and not tree[0].is_too_large:
        for corner in range(nature.operators.credal_sets[tree[tied].credal].corner_count):
            cells[tied].corner = 1 + corner
            _search(nature, tree, count)
        cells[tied].corner = 0
        return False
    nature.has_given_bound |= tied != 0
    nature.has_response, nature.best, count = True, value, 0
    for row in range(len(tree)):
        if tree[row].size == 1:
            count += 1
            nature.outcomes[count].share = cells[row].chance
    return True


@inline
def offer_value(nature: BestResponse, outcome: int, value: Value) -> None:
    """Outcomes count from 0. The value includes the step that leads there."""
    nature.outcomes[outcome + 1].value = value


@inline
def respond(nature: BestResponse, tree: Rows[Branch], count: int) -> None:
    """To the values offered for `count` outcomes. Read it with `chance_of`."""
    if len(tree) > count + 1:
        nature.has_response = False
        _search(nature, tree, count)
    elif tree[0].credal:
        _choose(nature, tree, nature.outcomes, 0)
    else:
        _fill(nature, tree, nature.outcomes, 0)


@inline
def chance_of(nature: BestResponse, outcome: int) -> float:
    return nature.outcomes[outcome + 1].share
