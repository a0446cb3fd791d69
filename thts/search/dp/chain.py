"""A Markov chain with costs: the linear equations that give one policy's values.

value[i] = constant[i] + sum of probability[i, j] * value[j]

No row leads to itself, and its probabilities and its `exit` add up to 1.
"""

import numpy as np

from thts.compiled.kernels import inline
from thts.compiled.memory import Arena
from thts.compiled.records import Floats, Int32, Ints, Record, Rows, record
from thts.search.common.values import GIVE_UP, LEAST, NOTHING, Value, kept_possible, mean, plus


@record
class Equation(Record):
    constant: Value  # of the step, and of the outcomes that leave the chain
    exit: float  # the probability of those
    first: Int32  # its transitions
    end: Int32
    value: Value  # the solution


@record
class Chain(Record):
    count: int
    equations: Rows[Equation]
    transition_count: int
    targets: Ints  # [transition]
    probabilities: Floats  # [transition]
    is_residual: bool  # costs and steps are corrections of either sign, many of them 0
    error: Value  # of the solution, where that is more than rounding
    work: int


def make_chain(arena: Arena, states: int, transitions: int) -> Chain:
    return Chain(
        equations=Rows(Equation, states, arena),
        targets=arena.zeros(transitions, np.int32),
        probabilities=arena.zeros(transitions, np.float64),
    )


@inline
def clear(chain: Chain, is_residual: bool) -> None:
    chain.count = chain.transition_count = 0
    chain.is_residual, chain.error = is_residual, NOTHING


@inline
def add_transition(chain: Chain, target: int, probability: float) -> None:
    """To the equation that will be added next."""
    if probability:
        chain.targets[chain.transition_count] = target
        chain.probabilities[chain.transition_count] = probability
        chain.transition_count += 1


@inline
def add_equation(chain: Chain, constant: Value, exit: float) -> None:
    """Whatever probability is not given is that of staying, which dividing by the rest solves."""
    equation = chain.equations[chain.count]
    equation.first = chain.equations[chain.count - 1].end if chain.count else 0
    equation.end, equation.constant, equation.exit = chain.transition_count, constant, exit
    normalise(equation, chain.probabilities)
    chain.count += 1


@inline
def divided(constant: Value, leaving: float) -> Value:
    value, most = mean(constant, leaving), 1 / LEAST
    cost, steps = min(max(value.cost, -most), most), min(max(value.steps, -most), most)
    return Value(value.goal_probability, value.failure_probability, cost, steps)


@inline
def normalise(equation: Equation, probabilities: Floats) -> float:
    """Gives the chance of leaving: a sum, never 1 minus that of staying, to keep its precision."""
    leaving = equation.exit
    for position in range(equation.first, equation.end):
        leaving += probabilities[position]
    if leaving == 0:  # it never arrives
        equation.constant, equation.exit = GIVE_UP, 1.0
    elif leaving != 1:
        equation.constant, equation.exit = (
            divided(equation.constant, leaving),
            equation.exit / leaving,
        )
        for position in range(equation.first, equation.end):
            probabilities[position] /= leaving
    return leaving


@inline
def substitute(chain: Chain, equation: Equation, targets: Ints, probabilities: Floats) -> Value:
    """The right-hand side, at the values in the chain."""
    total, is_possible = equation.constant, equation.constant.goal_probability > 0
    for position in range(equation.first, equation.end):
        following = chain.equations[targets[position]].value
        total = plus(total, probabilities[position], following)
        is_possible |= following.goal_probability > 0
    chain.work += 1 + equation.end - equation.first
    return kept_possible(total, is_possible)
