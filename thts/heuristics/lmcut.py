"""LM-cut: the sum of the cheapest costs in a series of landmark cuts through h-max's graph.

All rules of one action share its cost, which keeps the sum admissible when one application has
several effects. That can leave the sum below h-max, so the larger of the two is the estimate.
"""

import math

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline
from thts.compiled.machine import set_bit
from thts.compiled.records import Bytes
from thts.heuristics.exploration import cleared_marks, distance_to, settle, start
from thts.heuristics.relaxation import Batch, Relaxation

IN_A_CUT, ALONE_IN_A_CUT, IN_THE_LAST_CUT = 1, 2, 4
_BEFORE_GOAL, _NEAR_GOAL = 1, 2
_NO_NEED, _UNREACHED = -1, -2


@inline
def _choose_hardest_needs(relaxation: Relaxation) -> None:
    rules = relaxation.rules
    for rule in range(len(relaxation.rules.cost)):
        hardest, farthest = _NO_NEED, 0.0
        for position in range(rules.need_start[rule], rules.need_start[rule + 1]):
            distance = distance_to(relaxation, rules.needs[position], 0)
            if distance > farthest:
                hardest, farthest = rules.needs[position], distance
        relaxation.hardest[rule] = hardest if farthest < math.inf else _UNREACHED


@inline
def _gains_near_goal(relaxation: Relaxation, rule: int) -> bool:
    rules = relaxation.rules
    for position in range(rules.gain_start[rule], rules.gain_start[rule + 1]):
        if relaxation.zone[rules.gains[position]] == _NEAR_GOAL:
            return True
    return False


@inline
def _mark_goal_zone(relaxation: Relaxation) -> None:
    """The facts from which the goal is free."""
    zone = relaxation.zone
    for fact in range(len(zone)):
        zone[fact] = 0
    zone[relaxation.goal] = _NEAR_GOAL
    growing = True
    while growing:
        growing = False
        for rule in range(len(relaxation.rules.cost) - 1, -1, -1):
            need = relaxation.hardest[rule]
            free = need >= 0 and relaxation.remaining[rule] == 0
            if free and not zone[need] and _gains_near_goal(relaxation, rule):
                zone[need] = _NEAR_GOAL
                growing = True


@inline
def _mark_cut(relaxation: Relaxation, marks: Bytes) -> float:
    """Marks the actions that cross from the state's side to the goal zone; gives the least cost."""
    zone, rules = relaxation.zone, relaxation.rules
    for action in range(len(marks)):
        marks[action] &= ~IN_THE_LAST_CUT
    cheapest, members, member = math.inf, 0, 0
    growing = True
    while growing:
        growing = False
        for rule in range(len(relaxation.rules.cost)):
            need = relaxation.hardest[rule]
            if need == _UNREACHED or (need >= 0 and zone[need] != _BEFORE_GOAL):
                continue
            relaxation.hardest[rule] = _UNREACHED  # look at each rule once
            if _gains_near_goal(relaxation, rule):
                member = relaxation.action[rule]
                members += not marks[member] & IN_THE_LAST_CUT
                marks[member] |= IN_A_CUT | IN_THE_LAST_CUT
                cheapest = min(cheapest, relaxation.remaining[rule])
                continue
            for position in range(rules.gain_start[rule], rules.gain_start[rule + 1]):
                growing |= not zone[rules.gains[position]]
                zone[rules.gains[position]] = _BEFORE_GOAL
    if members == 1:
        marks[member] |= ALONE_IN_A_CUT
    return cheapest


@inline
def _sum_cuts(relaxation: Relaxation, marks: Bytes) -> float:
    remaining = relaxation.remaining
    for rule in range(len(remaining)):
        remaining[rule] = relaxation.rules.cost[rule]
    total, h_max = 0.0, 0.0
    while True:
        settle(relaxation, relaxation.rules, remaining, False, False)
        distance = distance_to(relaxation, relaxation.goal, 0)
        h_max = max(h_max, distance)
        if distance == 0 or distance == math.inf:
            return max(total, h_max)
        _choose_hardest_needs(relaxation)
        _mark_goal_zone(relaxation)
        cheapest = _mark_cut(relaxation, marks)
        total += cheapest
        for rule in range(len(remaining)):
            if marks[relaxation.action[rule]] & IN_THE_LAST_CUT:
                remaining[rule] = max(0.0, remaining[rule] - cheapest)
                set_bit(relaxation.dirty, rule)


@Entry
def estimate(relaxation: Relaxation, batch: Batch) -> None:
    for index in range(batch.count):
        start(relaxation, relaxation.rules, batch, index, 1)
        batch.values[index] = _sum_cuts(relaxation, cleared_marks(relaxation, index))
