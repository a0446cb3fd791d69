"""Proves dead ends in 64 states at once, one in each bit of a word.

It finds the states in which h-max is infinite. A step cannot afford h-max's distances, and needs
only to know whether the goal is reached.
"""

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import lowest_bit, without_lowest_bit
from thts.compiled.memory import zeros
from thts.compiled.records import Record, Words, record
from thts.heuristics.exploration import fact_at, mark_every_rule, tested_bits, wake_rules
from thts.heuristics.relaxation import Relaxation

WIDTH = 64


@record
class DeadEndDetector(Record):
    relaxation: Relaxation  # only read, so that detectors can share it
    reached: Words  # [fact] a bit for each state
    dirty: Words  # a bit for each rule that must be looked at again


def make_detector(relaxation: Relaxation) -> DeadEndDetector:
    return DeadEndDetector(
        relaxation=relaxation,
        reached=zeros(relaxation.split.fact_count, np.int64),
        dirty=zeros(len(relaxation.split.cost) // 64 + 1, np.int64),
    )


@inline
def add_state(detector: DeadEndDetector, lane: int, state: Words) -> None:
    relaxation, reached = detector.relaxation, detector.reached
    for index in range(len(state)):
        word = tested_bits(relaxation, state, index)
        while word:
            offset = lowest_bit(word)
            word = without_lowest_bit(word)
            reached[fact_at(relaxation, state, index, offset)] |= 1 << lane


@kernel
def dead_ends_among(detector: DeadEndDetector, lanes: int) -> int:
    """Which of these lanes cannot reach the goal. It then forgets the states added."""
    relaxation, reached, dirty = detector.relaxation, detector.reached, detector.dirty
    rules = relaxation.split
    need_start, needs = rules.need_start, rules.needs
    mark_every_rule(rules, dirty)
    index, clean = 0, 0
    while clean < len(dirty) and lanes:
        clean += 1
        word = dirty[index]
        while word:
            clean, offset = 0, lowest_bit(word)
            dirty[index] &= ~(1 << offset)
            rule, with_all, with_any = 64 * index + offset, lanes, 0
            for position in range(need_start[rule], need_start[rule + 1]):
                with_all &= reached[needs[position]]
                with_any |= reached[needs[position]]
            firing = with_any & lanes if rules.needs_any[rule] else with_all
            if firing:
                _gain(detector, rule, firing)
            word = dirty[index] & (-2 << offset)
        lanes &= ~reached[relaxation.goal]
        index = index + 1 if index + 1 < len(dirty) else 0
    for fact in range(len(reached)):
        reached[fact] = 0
    return lanes


@inline
def _gain(detector: DeadEndDetector, rule: int, lanes: int) -> None:
    rules, reached = detector.relaxation.split, detector.reached
    for position in range(rules.gain_start[rule], rules.gain_start[rule + 1]):
        fact = rules.gains[position]
        if lanes & ~reached[fact]:
            reached[fact] |= lanes
            wake_rules(rules, fact, detector.dirty)
