"""h-FF: the cost of a relaxed plan traced back through h-add's best supporters.

An action is charged once, however many of its effects the plan uses. Factored rules belong to no
action. Where they are far fewer, they give the distances, and a supporter is looked for afterwards.
"""

import math

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline
from thts.compiled.pointers import window
from thts.compiled.vectors import filled, minimum, scalars, where_less
from thts.heuristics.exploration import (
    cleared_marks,
    combined,
    distance_to,
    explore,
    settle,
    start,
)
from thts.heuristics.relaxation import LANES, Batch, Relaxation

IN_PLAN = 1

_NO_RULE, _NOT_LOOKED_FOR = -1.0, -2.0
_SHARE_LOOKED_AT = 8  # roughly one in this many rules, against exploring them all


@inline
def _look_for_supporter(relaxation: Relaxation, fact: int) -> None:
    """In every lane at once."""
    rules, distance = relaxation.rules, relaxation.distance
    best, least = filled(distance, _NO_RULE), filled(distance, math.inf)
    for position in range(relaxation.gainer_start[fact], relaxation.gainer_start[fact + 1]):
        rule = relaxation.gainers[position]
        first = rules.need_start[rule]
        needs = window(rules.needs, first, rules.need_start[rule + 1] - first)
        total = combined(distance, needs, False, True) + rules.cost[rule]
        best, least = where_less(total, least, rule, best), minimum(total, least)
    relaxation.supporter[fact] = where_less(0.0, distance[fact], best, _NO_RULE)


@inline
def _supporter(relaxation: Relaxation, fact: int, lane: int) -> int:
    if scalars(relaxation.supporter)[fact * LANES + lane] == _NOT_LOOKED_FOR:
        _look_for_supporter(relaxation, fact)
    return int(scalars(relaxation.supporter)[fact * LANES + lane])


@inline
def _trace_plan(relaxation: Relaxation, lane: int) -> float:
    rules, marks = relaxation.rules, cleared_marks(relaxation, lane)
    if distance_to(relaxation, relaxation.goal, lane) == math.inf:
        return math.inf
    stack, zone = relaxation.stack, relaxation.zone
    stack[0] = relaxation.goal
    done, count, total = 0, 1, 0.0
    while done < count:
        rule = _supporter(relaxation, stack[done], lane)
        done += 1
        if rule < 0:
            continue
        if not marks[relaxation.action[rule]]:
            marks[relaxation.action[rule]] = IN_PLAN
            total += rules.cost[rule]
        for position in range(rules.need_start[rule], rules.need_start[rule + 1]):
            fact = rules.needs[position]
            if not zone[fact]:
                zone[fact] = 1
                stack[count] = fact
                count += 1
    for index in range(count):
        zone[stack[index]] = 0
    return total


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    supporter, looks_back = relaxation.supporter, len(relaxation.gainers) > 0
    for fact in range(len(supporter)):
        supporter[fact] = filled(supporter, _NOT_LOOKED_FOR if looks_back else _NO_RULE)
    if looks_back:
        explore(relaxation, batch, True)
        batch.work += relaxation.rules.work // _SHARE_LOOKED_AT
    else:
        start(relaxation, relaxation.rules, batch, 0, batch.count)
        settle(relaxation, relaxation.rules, relaxation.rules.cost, True, True)
    for lane in range(batch.count):
        batch.values[lane] = _trace_plan(relaxation, lane)
