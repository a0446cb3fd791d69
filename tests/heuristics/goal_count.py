"""A heuristic as a newcomer would add it: how many of the goal's literals are false."""

from thts.compiled.entries import Entry, PlugIn
from thts.compiled.records import Ints, Record, record
from thts.heuristics.interface import Batch
from thts.heuristics.options import HeuristicOptions


@record
class GoalCount(Record):
    word_count: int
    literals: Ints  # twice the atom, and 1 more if it is negated


def make(options: HeuristicOptions) -> PlugIn:
    operators = options.task.operators
    first, end = operators.test_start[operators.goal : operators.goal + 2]
    tests = operators.tests[first:end]
    goal = GoalCount(word_count=operators.word_count, literals=tests[tests >= 0])
    return PlugIn.of(estimate, goal)


@Entry
def estimate(goal: GoalCount, batch: Batch) -> None:
    for lane in range(batch.count):
        batch.values[lane] = 0.0
        for index in range(len(goal.literals)):
            atom, negated = goal.literals[index] >> 1, goal.literals[index] & 1
            word = batch.states[lane * goal.word_count + (atom >> 6)]
            batch.values[lane] += word >> (atom & 63) & 1 == negated
