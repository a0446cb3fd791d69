"""Nature's reply to an action: the distribution that is worst, or best, for given outcome values.

Within one choice it gives every branch its least, and then fills them in the order that it likes;
under linear constraints it takes a corner. Going up a shape in that way lets tied choices differ,
which is a bound. If they agree it is exact. If not, branch and bound holds one to each of its
corners in turn, since a multilinear function is extreme at a corner of each set.
"""

from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Record, Rows, record
from thts.model.operators import Operators
from thts.model.successors import OUTCOME_LIMIT
from thts.search.shapes import MOST_BRANCHES, Branch
from thts.search.values import NOTHING, Value, is_better, plus

_ROUNDING = 1e-13  # probability left over, which must not leak into a branch that can be ruled out


@record
class Cell(Record):
    """What is worked out for one branch."""

    value: Value
    share: float  # given the branch above
    chance: float  # given only the action; among the outcomes, as it was before the last reply
    corner: int  # while the choice below is held to one: 1 + its number
    witness: int  # the first copy of that choice that can happen


@record
class Nature(Record):
    operators: Operators
    is_hostile: bool
    penalty: float
    outcomes: Rows[Cell]  # [1 + outcome] so that they are the cells of a shape with one choice
    cells: Rows[Cell]  # [branch]
    has_reply: bool
    best: Value  # for nature, of the replies found so far
    has_given_bound: bool  # in place of an exact reply, at some time
    work: int


def make_room_for_nature(operators: Operators, is_hostile: bool) -> Nature:
    return Nature(
        operators=operators,
        is_hostile=is_hostile,
        outcomes=Rows(Cell, OUTCOME_LIMIT + 1),
        cells=Rows(Cell, MOST_BRANCHES),
    )


@inline
def prefers(nature: Nature, value: Value, other: Value) -> bool:
    if nature.is_hostile:
        return is_better(other, value, nature.penalty)
    return is_better(value, other, nature.penalty)


@inline
def _fill(nature: Nature, shape: Rows[Branch], cells: Rows[Cell], row: int) -> None:
    end, left, child = row + shape[row].size, 1.0, row + 1
    while child < end:
        cells[child].share = shape[child].lower
        left -= shape[child].lower
        child += shape[child].size
    while left > _ROUNDING:
        chosen, child = row, row + 1
        while child < end:
            if cells[child].share < shape[child].upper and (
                chosen == row or prefers(nature, cells[child].value, cells[chosen].value)
            ):
                chosen = child
            child += shape[child].size
        if chosen == row:
            return
        cells[chosen].share = min(shape[chosen].upper, shape[chosen].lower + left)
        left -= shape[chosen].upper - shape[chosen].lower


@inline
def _mean(shape: Rows[Branch], cells: Rows[Cell], row: int) -> Value:
    total, child = NOTHING, row + 1
    while child < row + shape[row].size:
        total = plus(total, cells[child].share, cells[child].value)
        child += shape[child].size
    return total


@kernel
def _take_corner(
    nature: Nature, shape: Rows[Branch], cells: Rows[Cell], row: int, corner: int
) -> None:
    credal = nature.operators.credal_sets[shape[row].credal]
    position, child = credal.first_corner + corner * credal.width, row + 1
    while child < row + shape[row].size:
        cells[child].share = nature.operators.corners[position]
        position, child = position + 1, child + shape[child].size


@kernel
def _choose(nature: Nature, shape: Rows[Branch], cells: Rows[Cell], row: int) -> None:
    """Gives shares to the branches just below one."""
    branch = shape[row]
    if branch.credal:
        credal, held = nature.operators.credal_sets[branch.credal], cells[branch.twin].corner
        if held:
            return _take_corner(nature, shape, cells, row, held - 1)
        if credal.has_all_corners and not credal.is_box:
            chosen, best = 0, NOTHING
            for corner in range(credal.corner_count):
                _take_corner(nature, shape, cells, row, corner)
                value = _mean(shape, cells, row)
                if corner == 0 or prefers(nature, value, best):
                    chosen, best = corner, value
            return _take_corner(nature, shape, cells, row, chosen)
    return _fill(nature, shape, cells, row)


@inline
def _relax(nature: Nature, shape: Rows[Branch], count: int) -> Value:
    cells = nature.cells
    for row in range(len(shape) - 1, -1, -1):
        if shape[row].size == 1:
            cells[row].value = nature.outcomes[count].value
            count -= 1
        else:
            _choose(nature, shape, cells, row)
            cells[row].value = _mean(shape, cells, row)
    nature.work += len(shape)
    return cells[0].value


@inline
def _discord(shape: Rows[Branch], cells: Rows[Cell]) -> int:
    """Works out the chances. Gives a tied choice whose possible copies differ, or 0."""
    found, cells[0].chance = 0, 1.0
    for row in range(len(shape)):
        cells[row].witness = 0
        twin = cells[shape[row].twin]
        if twin.witness == 0 or cells[row].chance == 0:
            other = row + 1
            twin.witness = twin.witness or row * (cells[row].chance > 0)
        else:
            other = twin.witness + 1
        child = row + 1
        while child < row + shape[row].size:
            cells[child].chance = cells[row].chance * cells[child].share
            if found == 0 and abs(cells[child].share - cells[other].share) > _ROUNDING:
                found = shape[row].twin
            child, other = child + shape[child].size, other + shape[other].size
    return found


@kernel
def _search(nature: Nature, shape: Rows[Branch], count: int) -> bool:
    value, cells = _relax(nature, shape, count), nature.cells
    if nature.has_reply and not prefers(nature, value, nature.best):
        return False
    tied = _discord(shape, cells)
    if tied and not shape[0].is_too_large:
        for corner in range(nature.operators.credal_sets[shape[tied].credal].corner_count):
            cells[tied].corner = 1 + corner
            _search(nature, shape, count)
        cells[tied].corner = 0
        return False
    nature.has_given_bound |= tied != 0
    nature.has_reply, nature.best, count = True, value, 0
    for row in range(len(shape)):
        if shape[row].size == 1:
            count += 1
            nature.outcomes[count].share = cells[row].chance
    return True


@inline
def offer_value(nature: Nature, outcome: int, value: Value) -> None:
    """Outcomes count from 0. The value includes the step that leads there."""
    nature.outcomes[outcome + 1].value = value


@inline
def reply(nature: Nature, shape: Rows[Branch], count: int) -> None:
    """To the values offered for `count` outcomes. Read it with `chance_of`."""
    if len(shape) > count + 1:
        nature.has_reply = False
        _search(nature, shape, count)
    elif shape[0].credal:
        _choose(nature, shape, nature.outcomes, 0)
    else:
        _fill(nature, shape, nature.outcomes, 0)


@inline
def chance_of(nature: Nature, outcome: int) -> float:
    return nature.outcomes[outcome + 1].share
