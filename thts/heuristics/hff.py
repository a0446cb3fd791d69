"""h-FF: the cost of a relaxed plan traced back through h-add's best supporters.

An action is charged once, however many of its effects the plan uses. Split rules belong to no
action. Where they are far fewer, they give the distances, and a supporter is looked for afterwards.
"""

import math

import numpy as np

from thts.compiled.entries import Entry, PlugIn
from thts.compiled.kernels import inline
from thts.compiled.memory import zeros
from thts.compiled.pointers import window
from thts.compiled.records import Bytes, Ints, Record, record
from thts.compiled.vectors import Vectors8, filled, minimum, scalars, where_less
from thts.heuristics.exploration import (
    cleared_marks,
    combined,
    distance_to,
    explore,
    settle,
    start,
)
from thts.heuristics.interface import LANES, StateBatch
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxation import Relaxation
from thts.memo import remembered
from thts.model.arrays import grouped, ungrouped

IN_PLAN = 1

_NO_RULE, _NOT_LOOKED_FOR = -1.0, -2.0
_SHARE_LOOKED_AT = 8  # roughly one in this many rules, against exploring them all


@record
class RelaxedPlan(Record):
    relaxation: Relaxation
    gainer_start: Ints  # [fact + 1]
    gainers: Ints  # rules; empty unless the split ones are explored
    supporter: Vectors8  # [fact] the rule that set the distance
    marks: Bytes  # [lane, action + 1]
    stack: Ints  # facts
    is_stacked: Bytes  # [fact]


def make(options: HeuristicOptions) -> PlugIn:
    return PlugIn.of(estimate, make_plan(options))


def make_plan(options: HeuristicOptions) -> RelaxedPlan:
    fact_count = options.tables.rules.fact_count
    return _with_gainers(options.tables).copied(
        relaxation=options.relaxation,
        supporter=zeros((fact_count, LANES), np.float32),
        marks=options.marks,
        stack=np.zeros(fact_count, np.int32),
        is_stacked=np.zeros(fact_count, np.uint8),
    )


@remembered
def _with_gainers(tables: Relaxation) -> RelaxedPlan:
    rules = tables.rules
    # Supporters that are found afterwards could form a cycle of free actions.
    has_free_actions = not rules.cost[tables.action < tables.action_count].all()
    if has_free_actions or 2 * tables.split.work > rules.work:
        return RelaxedPlan()
    gainers, gains = ungrouped(rules.gain_start, rules.gains, np.arange(len(rules.cost)))
    gainer_start, gainers = grouped(gains, gainers, rules.fact_count)
    return RelaxedPlan(gainer_start=gainer_start, gainers=gainers)


@inline
def _look_for_supporter(plan: RelaxedPlan, fact: int) -> None:
    """In every lane at once."""
    rules, distance = plan.relaxation.rules, plan.relaxation.distance
    best, least = filled(distance, _NO_RULE), filled(distance, math.inf)
    for position in range(plan.gainer_start[fact], plan.gainer_start[fact + 1]):
        rule = plan.gainers[position]
        first = rules.need_start[rule]
        needs = window(rules.needs, first, rules.need_start[rule + 1] - first)
        total = combined(distance, needs, False, True) + rules.cost[rule]
        best, least = where_less(total, least, rule, best), minimum(total, least)
    plan.supporter[fact] = where_less(0.0, distance[fact], best, _NO_RULE)


@inline
def _supporter(plan: RelaxedPlan, fact: int, lane: int) -> int:
    if scalars(plan.supporter)[fact * LANES + lane] == _NOT_LOOKED_FOR:
        _look_for_supporter(plan, fact)
    return int(scalars(plan.supporter)[fact * LANES + lane])


@inline
def _trace_plan(plan: RelaxedPlan, lane: int) -> float:
    relaxation = plan.relaxation
    rules, marks = relaxation.rules, cleared_marks(relaxation, plan.marks, lane)
    if distance_to(relaxation, relaxation.goal, lane) == math.inf:
        return math.inf
    stack, is_stacked = plan.stack, plan.is_stacked
    stack[0] = relaxation.goal
    done, count, total = 0, 1, 0.0
    while done < count:
        rule = _supporter(plan, stack[done], lane)
        done += 1
        if rule < 0:
            continue
        if not marks[relaxation.action[rule]]:
            marks[relaxation.action[rule]] = IN_PLAN
            total += rules.cost[rule]
        for position in range(rules.need_start[rule], rules.need_start[rule + 1]):
            fact = rules.needs[position]
            if not is_stacked[fact]:
                is_stacked[fact] = 1
                stack[count] = fact
                count += 1
    for index in range(count):
        is_stacked[stack[index]] = 0
    return total


@Entry
def estimate(plan: RelaxedPlan, batch: StateBatch) -> None:
    relaxation, supporter, looks_back = plan.relaxation, plan.supporter, len(plan.gainers) > 0
    for fact in range(len(supporter)):
        supporter[fact] = filled(supporter, _NOT_LOOKED_FOR if looks_back else _NO_RULE)
    if looks_back:
        explore(relaxation, batch, True)
        batch.work += relaxation.rules.work // _SHARE_LOOKED_AT
    else:
        start(relaxation, relaxation.rules, batch, 0, batch.count)
        settle(relaxation, relaxation.rules, relaxation.rules.cost, True, supporter)
    for lane in range(batch.count):
        batch.values[lane] = _trace_plan(plan, lane)
