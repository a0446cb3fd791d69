"""Building the choice tree of an imprecise edge. Its leaves, in order, are the edge's outcomes.

Outcomes are not merged, since nature's freedom belongs to the branches. Independent effects make
one choice appear under several branches of another. Those copies are *tied*: nature must treat
them alike, as it cannot see how the other choice will fall.
"""

import math

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.memory import zeros
from thts.compiled.pointers import window
from thts.compiled.records import Ints, Record, Rows, Words, record
from thts.model.operators import CHOICE, Operators
from thts.model.successors import Step
from thts.search.graph.pools import MOST_BRANCHES, Branch

EXACT_LIMIT = 1 << 20  # outcomes, times the ways to give every tied choice a corner

_ROW_BITS = 32


@record
class TreeBuilder(Record):
    """A tree that is being built, one outcome at a time."""

    branches: Rows[Branch]
    count: int
    is_open: bool  # nature has some freedom
    is_loose: bool  # the tree gives it more than it has
    ways: float  # to give every tied choice a corner

    depth: int  # of the last outcome
    path: Ints  # [depth] its branches
    path_nodes: Ints  # [depth] their nodes in the operators
    serial: int  # marks what this builder has written in the next two
    first_copies: Words  # [node]
    families: Words  # [credal set] the first choice met of the family that it leads


def make_tree_builder(operators: Operators) -> TreeBuilder:
    size = len(operators.kind) + 1
    return TreeBuilder(
        branches=Rows(Branch, MOST_BRANCHES),
        path=zeros(size, np.int32),
        path_nodes=zeros(size, np.int32),
        first_copies=zeros(size, np.int64),
        families=zeros(size, np.int64),
    )


@inline
def _add_branch(builder: TreeBuilder, depth: int, lower: float, upper: float) -> None:
    branch = builder.branches[builder.count]
    branch.lower, branch.upper, branch.size, branch.credal = lower, upper, 0, 0
    branch.first_copy, branch.is_tied, branch.is_too_large = builder.count, False, False
    builder.path[depth] = builder.count
    builder.count += 1
    builder.is_open |= lower < upper
    for above in range(depth + 1):
        builder.branches[builder.path[above]].size += 1


@inline
def begin_tree(builder: TreeBuilder) -> None:
    builder.count, builder.depth, builder.is_open, builder.ways = 0, 0, False, 1.0
    builder.serial += 1 << _ROW_BITS
    _add_branch(builder, 0, 1.0, 1.0)


@inline
def _first(builder: TreeBuilder, marks: Words, key: int, value: int) -> int:
    """The value that this builder first gave with the key."""
    if marks[key] < builder.serial:
        marks[key] = builder.serial + value
    return marks[key] - builder.serial


@inline
def _open_choice(builder: TreeBuilder, operators: Operators, above: int, choice: int) -> None:
    branch = builder.branches[above]
    branch.credal = operators.credal[choice]
    if branch.credal == 0:
        return
    credal = operators.credal_sets[branch.credal]
    builder.is_loose |= not (credal.is_box or credal.has_all_corners)
    if credal.family:
        builder.is_loose |= _first(builder, builder.families, credal.family, choice) != choice
    branch.first_copy = _first(builder, builder.first_copies, choice, above)
    if branch.first_copy != above and not builder.branches[branch.first_copy].is_tied:
        builder.branches[branch.first_copy].is_tied = True
        builder.ways *= credal.corner_count if credal.has_all_corners else math.inf
    elif credal.is_box and branch.first_copy == 0:
        branch.credal = 0  # so that equal intervals give equal trees


@kernel
def add_listed(builder: TreeBuilder, operators: Operators, step: Step) -> None:
    """The outcome that `apply` has just listed."""
    depth, is_shared = 0, True
    for position in range(1, step.fired_count):
        node = step.fired[position]
        choice = operators.parent[node]
        width = operators.child_start[choice + 1] - operators.child_start[choice]
        if operators.kind[choice] == CHOICE and width > 1:
            depth += 1
            is_shared &= depth <= builder.depth and builder.path_nodes[depth] == node
            if not is_shared:
                if builder.branches[builder.path[depth - 1]].size == 1:
                    _open_choice(builder, operators, builder.path[depth - 1], choice)
                _add_branch(builder, depth, operators.lower[node], operators.upper[node])
                builder.path_nodes[depth] = node
    builder.depth = depth


@inline
def add_leaf(builder: TreeBuilder, lower: float, upper: float) -> None:
    """For an edge that is one choice."""
    _add_branch(builder, 1, lower, upper)


@kernel
def add_sample(builder: TreeBuilder, operators: Operators, step: Step) -> None:
    """Nature may weigh a nominal sample by as much as it can change that outcome's probability."""
    lower = upper = step.probability
    for position in range(step.fired_count):
        node = step.fired[position]
        lower *= operators.lower[node] / operators.probability[node]
        upper *= operators.upper[node] / operators.probability[node]
    add_leaf(builder, lower, min(upper, 1.0))


@inline
def finished_tree(builder: TreeBuilder, outcome_count: int) -> Rows[Branch]:
    builder.branches[0].is_too_large = builder.ways * outcome_count > EXACT_LIMIT
    return window(builder.branches, 0, builder.count)
