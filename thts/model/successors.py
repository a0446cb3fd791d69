"""Applying an action: one walk down its effect, which samples each choice or follows a script.

Listing every outcome is running that walk once per script, like an odometer.
"""

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import Random, copy_words, set_bit, uniform, uniform_at
from thts.compiled.memory import zeros
from thts.compiled.records import Ints, Record, Words, record
from thts.model.applicability import holds
from thts.model.imprecise.random_nature import draw_under_nature
from thts.model.operators import CHOICE, Operators

OUTCOME_LIMIT = 1 << 16  # the most scripts that are run for one action


@record
class Step(Record):
    """The last outcome computed, and the room to compute it in."""

    successor: Words
    probability: float
    cost: float

    random: Random
    nature_seed: int  # at 0, sampled imprecise choices have their nominal probabilities
    fired: Ints  # nodes
    fired_count: int
    branch: Ints  # [choice met] the position in `children` that was taken
    branch_end: Ints  # [choice met]
    scripted: int  # how many of those the next walk must repeat; below 0 to draw them all
    seed: int  # for SAMPLE_ALIKE
    draws: Ints  # [literal + 1] the choices about each that this walk has drawn


SAMPLE = -1
SAMPLE_ALIKE = -2  # common random numbers: in every action, one for choices about one literal


def make_step(operators: Operators, random: Random) -> Step:
    size = len(operators.kind)
    return Step(
        successor=zeros(operators.word_count, np.int64),
        random=random,
        fired=zeros(size, np.int32),
        branch=zeros(size, np.int32),
        branch_end=zeros(size, np.int32),
        draws=zeros(2 * operators.atom_count + 1, np.int32),
    )


@kernel
def _can_act(operators: Operators, node: int, state: Words) -> bool:
    """Skipping idle choices keeps them from multiplying the scripts."""
    if not holds(operators, node, state):
        return False
    if operators.change_start[node] < operators.change_start[node + 1] or operators.cost[node]:
        return True
    for position in range(operators.child_start[node], operators.child_start[node + 1]):
        if _can_act(operators, operators.children[position], state):
            return True
    return False


@inline
def does_nothing(operators: Operators, action: int, state: Words) -> bool:
    """But for charging its own cost. It is far quicker than applying the action."""
    if operators.change_start[action] < operators.change_start[action + 1]:
        return False
    for position in range(operators.child_start[action], operators.child_start[action + 1]):
        if _can_act(operators, operators.children[position], state):
            return False
    return True


@inline
def _common_number(operators: Operators, choice: int, step: Step) -> float:
    """A choice is about the first literal that it can change. No two in one walk share a number."""
    node = choice
    while operators.change_start[node] == operators.change_start[node + 1]:
        if operators.child_start[node] == operators.child_start[node + 1]:
            break
        node = operators.children[operators.child_start[node]]
    about = 0
    if operators.change_start[node] < operators.change_start[node + 1]:
        about = operators.changes[operators.change_start[node]] + 1
    step.draws[about] += 1
    return uniform_at(step.seed, (about << 32) + step.draws[about])


@inline
def _draw_branch(operators: Operators, first: int, end: int, draw: float) -> int:
    left = draw - operators.probability[operators.children[first]]
    while left >= 0 and first + 1 < end:
        first += 1
        left -= operators.probability[operators.children[first]]
    return first


@kernel
def apply(operators: Operators, action: int, state: Words, step: Step) -> bool:
    """Computes one outcome, and tells whether another follows.

    Set `step.scripted` to 0 before the first, or to SAMPLE or SAMPLE_ALIKE for a random one.
    """
    fired, successor, children = step.fired, step.successor, operators.children
    copy_words(state, successor)
    step.probability = 1.0
    step.cost = 0.0
    fired[0] = action
    done, count, choices = 0, 1, 0
    while done < count:
        node = fired[done]
        done += 1
        step.cost += operators.cost[node]
        for position in range(operators.change_start[node], operators.change_start[node + 1]):
            literal = operators.changes[position]
            successor[literal >> 7] &= ~((literal & 1) << ((literal >> 1) & 63))
        first, end = operators.child_start[node], operators.child_start[node + 1]
        if operators.kind[node] == CHOICE:
            if step.scripted < 0:
                alike = step.scripted == SAMPLE_ALIKE
                draw = _common_number(operators, node, step) if alike else uniform(step.random)
                if step.nature_seed and operators.is_imprecise and operators.credal[node]:
                    step.branch[choices] = draw_under_nature(
                        operators, node, step.nature_seed, draw
                    )
                else:
                    step.branch[choices] = _draw_branch(operators, first, end, draw)
            elif choices >= step.scripted:
                step.branch[choices] = first
                step.branch_end[choices] = end
            fired[count] = children[step.branch[choices]]
            step.probability *= operators.probability[fired[count]]
            count += 1
            choices += 1
        else:
            for position in range(first, end):
                if _can_act(operators, children[position], state):
                    fired[count] = children[position]
                    count += 1

    step.fired_count = count
    for index in range(count):  # adds come after every delete
        node = fired[index]
        for position in range(operators.change_start[node], operators.change_start[node + 1]):
            if not operators.changes[position] & 1:
                set_bit(successor, operators.changes[position] >> 1)

    if step.scripted < 0:
        for about in range(len(step.draws) if step.scripted == SAMPLE_ALIKE else 0):
            step.draws[about] = 0
        return False
    while choices and step.branch[choices - 1] + 1 == step.branch_end[choices - 1]:
        choices -= 1
    if choices:
        step.branch[choices - 1] += 1
    step.scripted = choices
    return choices > 0


@kernel
def has_more_outcomes_than(
    operators: Operators, action: int, state: Words, step: Step, limit: int
) -> bool:
    """Counts scripts, but stops early where the choices of one walk already multiply past it."""
    step.scripted = 0
    for _ in range(limit):
        if not apply(operators, action, state, step):
            return False
        product = 1
        for choice in range(step.scripted):
            parent = operators.parent[operators.children[step.branch[choice]]]
            product *= step.branch_end[choice] - operators.child_start[parent]
            if product > limit:
                return True
    return True
