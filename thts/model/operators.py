"""The operator tables: every precondition, effect and the goal, as one forest of nodes.

Node `a` is the root of action `a`, and its tests are the precondition. A node whose tests hold in
the state before the action makes its changes, charges its cost and passes on to its children.
A literal is `2 * atom`, or `2 * atom + 1` when negated. A test below 0 is `~node` of a
disjunction.
"""

from thts.compiled.records import Bytes, Floats, Int32, Ints, Record, Rows, Words, record

CONJUNCTION = 0  # all of its tests must hold, and all of its children happen
CHOICE = 1  # exactly one child happens
DISJUNCTION = 2  # holds when the tests of one child do


@record
class CredalRow(Record):
    """The distributions that nature may give a choice's children; see `credal.CredalSet`."""

    first_corner: int  # in `corners`
    corner_count: int
    width: int  # of a corner, which has a probability for every child
    first_point: int  # in `nature_points`: a centre, and then `extreme_count` extremes
    extreme_count: int
    nature_key: int  # sets that read one assignment of names have the same key and count
    family: Int32  # above 0 for named probabilities: constraints tie the sets of one family
    has_all_corners: bool
    is_box: bool
    is_segment: bool


@record
class Operators(Record):
    """`x_start[i]` to `x_start[i + 1]` are the positions in `x` that belong to `i`."""

    atom_count: int
    word_count: int  # 64-bit words in a state
    action_count: int
    goal: int  # the node whose tests are the goal

    kind: Bytes  # [node]
    parent: Ints  # [node] -1 for actions, disjunctions and the goal
    probability: Floats  # [node] of a choice's branch; those of one choice add up to 1
    lower: Floats  # [node] where that is only the nominal one, the least that nature can give it
    upper: Floats
    cost: Floats  # [node]
    test_start: Ints  # [node + 1]
    tests: Ints
    change_start: Ints  # [node + 1]
    changes: Ints  # literals
    child_start: Ints  # [node + 1]
    children: Ints

    is_imprecise: bool  # the next five are set
    is_open: Bytes  # [action] it has an imprecise choice
    credal: Ints  # [node] an imprecise choice's set, or else 0
    credal_sets: Rows[CredalRow]
    corners: Floats
    nature_points: Floats

    # An action is tried only in states that have one rare atom of its precondition.
    watched: Words  # [word] the atoms that some action waits for
    watcher_start: Ints  # [atom + 2] the last group waits for nothing
    watchers: Ints  # actions


def children_of(operators: Operators, node: int) -> list[int]:
    return operators.children[slice(*operators.child_start[node : node + 2])].tolist()


def tests_of(operators: Operators, node: int) -> list[int]:
    return operators.tests[slice(*operators.test_start[node : node + 2])].tolist()


def literals_changed(operators: Operators, node: int) -> list[int]:
    return operators.changes[slice(*operators.change_start[node : node + 2])].tolist()


def corners_of(operators: Operators, credal: CredalRow) -> Floats:
    """[corner, child]"""
    flat = operators.corners[credal.first_corner :][: credal.corner_count * credal.width]
    return flat.reshape(-1, credal.width)
