"""LM-cut: the sum of the cheapest costs in a series of landmark cuts through h-max's graph.

All rules of one action share its cost, which keeps the sum admissible when one application has
several effects. That can leave the sum below h-max, so the larger of the two is the estimate.
"""

import math

import numpy as np

from thts.compiled.entries import Entry, PlugIn
from thts.compiled.kernels import inline
from thts.compiled.machine import set_bit
from thts.compiled.records import Bytes, Ints, Record, Singles, record
from thts.heuristics.exploration import cleared_marks, distance_to, settle, start
from thts.heuristics.interface import StateBatch
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxation import Relaxation

IN_A_CUT, ALONE_IN_A_CUT, IN_THE_LAST_CUT = 1, 2, 4
_BEFORE_GOAL, _NEAR_GOAL = 1, 2
_NO_NEED, _UNREACHED = -1, -2


@record
class Cuts(Record):
    relaxation: Relaxation
    remaining: Singles  # [rule] the cost that no cut has taken yet
    hardest: Ints  # [rule] its farthest need
    zone: Bytes  # [fact] its side of the cut
    marks: Bytes  # [lane, action + 1]


def make(options: HeuristicOptions) -> PlugIn:
    rules = options.tables.rules
    cuts = Cuts(
        relaxation=options.relaxation,
        remaining=np.zeros(len(rules.cost), np.float32),
        hardest=np.zeros(len(rules.cost), np.int32),
        zone=np.zeros(rules.fact_count, np.uint8),
        marks=options.marks,
    )
    return PlugIn.of(estimate, cuts)


@inline
def _choose_hardest_needs(cuts: Cuts) -> None:
    relaxation, rules = cuts.relaxation, cuts.relaxation.rules
    for rule in range(len(rules.cost)):
        hardest, farthest = _NO_NEED, 0.0
        for position in range(rules.need_start[rule], rules.need_start[rule + 1]):
            distance = distance_to(relaxation, rules.needs[position], 0)
            if distance > farthest:
                hardest, farthest = rules.needs[position], distance
        cuts.hardest[rule] = hardest if farthest < math.inf else _UNREACHED


@inline
def _gains_near_goal(cuts: Cuts, rule: int) -> bool:
    rules = cuts.relaxation.rules
    for position in range(rules.gain_start[rule], rules.gain_start[rule + 1]):
        if cuts.zone[rules.gains[position]] == _NEAR_GOAL:
            return True
    return False


@inline
def _mark_goal_zone(cuts: Cuts) -> None:
    """The facts from which the goal is free."""
    zone = cuts.zone
    for fact in range(len(zone)):
        zone[fact] = 0
    zone[cuts.relaxation.goal] = _NEAR_GOAL
    growing = True
    while growing:
        growing = False
        for rule in range(len(cuts.hardest) - 1, -1, -1):
            need = cuts.hardest[rule]
            free = need >= 0 and cuts.remaining[rule] == 0
            if free and not zone[need] and _gains_near_goal(cuts, rule):
                zone[need] = _NEAR_GOAL
                growing = True


@inline
def _mark_cut(cuts: Cuts, marks: Bytes) -> float:
    """Marks the actions that cross from the state's side to the goal zone; gives the least cost."""
    zone, relaxation, rules = cuts.zone, cuts.relaxation, cuts.relaxation.rules
    for action in range(len(marks)):
        marks[action] &= ~IN_THE_LAST_CUT
    cheapest, members, member = math.inf, 0, 0
    growing = True
    while growing:
        growing = False
        for rule in range(len(rules.cost)):
            need = cuts.hardest[rule]
            if need == _UNREACHED or (need >= 0 and zone[need] != _BEFORE_GOAL):
                continue
            cuts.hardest[rule] = _UNREACHED  # look at each rule once
            if _gains_near_goal(cuts, rule):
                member = relaxation.action[rule]
                members += not marks[member] & IN_THE_LAST_CUT
                marks[member] |= IN_A_CUT | IN_THE_LAST_CUT
                cheapest = min(cheapest, cuts.remaining[rule])
                continue
            for position in range(rules.gain_start[rule], rules.gain_start[rule + 1]):
                growing |= not zone[rules.gains[position]]
                zone[rules.gains[position]] = _BEFORE_GOAL
    if members == 1:
        marks[member] |= ALONE_IN_A_CUT
    return cheapest


@inline
def _sum_cuts(cuts: Cuts, marks: Bytes) -> float:
    relaxation, remaining = cuts.relaxation, cuts.remaining
    for rule in range(len(remaining)):
        remaining[rule] = relaxation.rules.cost[rule]
    total, h_max = 0.0, 0.0
    while True:
        settle(relaxation, relaxation.rules, remaining, False, None)
        distance = distance_to(relaxation, relaxation.goal, 0)
        h_max = max(h_max, distance)
        if distance == 0 or distance == math.inf:
            return max(total, h_max)
        _choose_hardest_needs(cuts)
        _mark_goal_zone(cuts)
        cheapest = _mark_cut(cuts, marks)
        total += cheapest
        for rule in range(len(remaining)):
            if marks[relaxation.action[rule]] & IN_THE_LAST_CUT:
                remaining[rule] = max(0.0, remaining[rule] - cheapest)
                set_bit(relaxation.dirty, rule)


@Entry
def estimate(cuts: Cuts, batch: StateBatch) -> None:
    relaxation = cuts.relaxation
    for index in range(batch.count):
        start(relaxation, relaxation.rules, batch, index, 1)
        batch.values[index] = _sum_cuts(cuts, cleared_marks(relaxation, cuts.marks, index))
