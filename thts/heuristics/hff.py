"""h-FF: the cost of a relaxed plan traced back through h-add's best supporters.

An action is charged once, however many of its effects the plan uses.
"""

import math

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline
from thts.compiled.vectors import filled, scalars
from thts.heuristics.exploration import cleared_marks, distance_to, settle, start
from thts.heuristics.relaxation import LANES, Batch, Relaxation

IN_PLAN = 1


@inline
def _trace_plan(relaxation: Relaxation, lane: int) -> float:
    rules, marks = relaxation.rules, cleared_marks(relaxation, lane)
    if distance_to(relaxation, relaxation.goal, lane) == math.inf:
        return math.inf
    supporter, stack = scalars(relaxation.supporter), relaxation.stack
    stack[0] = relaxation.goal
    done, count, total = 0, 1, 0.0
    while done < count:
        rule = int(supporter[stack[done] * LANES + lane])
        done += 1
        if not marks[relaxation.action[rule]]:
            marks[relaxation.action[rule]] = IN_PLAN
            total += rules.cost[rule]
        for position in range(rules.need_start[rule], rules.need_start[rule + 1]):
            fact = rules.needs[position]
            if supporter[fact * LANES + lane] >= 0 and not relaxation.zone[fact]:
                relaxation.zone[fact] = 1
                stack[count] = fact
                count += 1
    for index in range(count):
        relaxation.zone[stack[index]] = 0
    return total


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    start(relaxation, relaxation.rules, batch, 0, batch.count)
    supporter = relaxation.supporter
    for fact in range(len(supporter)):
        supporter[fact] = filled(supporter, -1.0)
    settle(relaxation, relaxation.rules, relaxation.rules.cost, True, True)
    for lane in range(batch.count):
        batch.values[lane] = _trace_plan(relaxation, lane)
