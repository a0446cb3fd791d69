"""Distances to every fact, from a whole batch of states at once: one state in each vector lane.

distance(fact) = min over the rules that gain it of cost + combined distance of the rule's needs.
Lanes cannot share a priority queue, so rules are revisited in order until nothing improves.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import lowest_bit, without_lowest_bit
from thts.compiled.pointers import window
from thts.compiled.records import Bytes, Ints, Singles, Words
from thts.compiled.vectors import (
    Vector,
    Vectors8,
    any_less,
    filled,
    maximum,
    minimum,
    scalars,
    where_less,
)
from thts.heuristics.interface import FAR, LANES, StateBatch
from thts.heuristics.relaxation import Relaxation
from thts.heuristics.relaxed_operators import RuleTable


@inline
def tested_bits(relaxation: Relaxation, state: Words, index: int) -> int:
    """In one word of a state, the atoms whose value there is a fact."""
    true = state[index]
    return true & relaxation.tested_true[index] | ~true & relaxation.tested_false[index]


@inline
def fact_at(relaxation: Relaxation, state: Words, index: int, offset: int) -> int:
    return relaxation.literal_fact[2 * (64 * index + offset) + (~state[index] >> offset & 1)]


@inline
def mark_every_rule(rules: RuleTable, dirty: Words) -> None:
    count = len(rules.cost)
    for index in range(count >> 6):
        dirty[index] = -1
    dirty[count >> 6] = ~(-1 << (count & 63))


@inline
def wake_rules(rules: RuleTable, fact: int, dirty: Words) -> None:
    wake_word, wake_mask = rules.wake_word, rules.wake_mask
    for wake in range(rules.wake_start[fact], rules.wake_start[fact + 1]):
        dirty[wake_word[wake]] |= wake_mask[wake]


@kernel
def start(
    relaxation: Relaxation, rules: RuleTable, batch: StateBatch, first: int, count: int
) -> None:
    """Puts `count` states of the batch in the first lanes, and marks every rule."""
    distance = relaxation.distance
    for fact in range(rules.fact_count):
        distance[fact] = filled(distance, math.inf)
    for lane in range(count):
        state = window(batch.states, (first + lane) * relaxation.word_count, relaxation.word_count)
        for index in range(len(state)):
            word = tested_bits(relaxation, state, index)
            while word:
                offset = lowest_bit(word)
                word = without_lowest_bit(word)
                fact = fact_at(relaxation, state, index, offset)
                scalars(distance)[fact * LANES + lane] = 0.0
    mark_every_rule(rules, relaxation.dirty)
    relaxation.explored = count == batch.count
    batch.work += rules.work


@inline
def combined(distance: Vectors8, needs: Ints, needs_any: bool, additive: bool) -> Vector:
    if needs_any:
        total = filled(distance, math.inf)
        for position in range(len(needs)):
            total = minimum(total, distance[needs[position]])
        return total
    total = filled(distance, 0.0)
    for position in range(len(needs)):
        needed = distance[needs[position]]
        total = total + needed if additive else maximum(total, needed)
    return total


@inline
def settle(
    relaxation: Relaxation,
    rules: RuleTable,
    costs: Singles,
    additive: bool,
    supporter: Vectors8 | None,
) -> None:
    """Lowers distances until no marked rule is left. Needs are summed, or else maximised.

    `supporter`, if given, is told the rule that set each distance.
    """
    distance, dirty = relaxation.distance, window(relaxation.dirty, 0, (len(costs) >> 6) + 1)
    need_start, needs, needs_any = rules.need_start, rules.needs, rules.needs_any
    gain_start, gains = rules.gain_start, rules.gains
    index, clean = 0, 0
    while clean < len(dirty):
        clean += 1
        word, dirty[index] = dirty[index], 0
        while word:
            clean, offset, word = 0, lowest_bit(word), without_lowest_bit(word)
            rule = 64 * index + offset
            needed = window(needs, need_start[rule], need_start[rule + 1] - need_start[rule])
            total = combined(distance, needed, supporter is None and needs_any[rule] > 0, additive)
            total += costs[rule]
            for position in range(gain_start[rule], gain_start[rule + 1]):
                fact = gains[position]
                old = distance[fact]
                if any_less(total, old):
                    distance[fact] = where_less(total, old, minimum(total, FAR), old)
                    if supporter is not None:
                        supporter[fact] = where_less(total, old, rule, supporter[fact])
                    wake_rules(rules, fact, dirty)
                    word |= dirty[index] & (-2 << offset)
                    dirty[index] &= ~word
        index = index + 1 if index + 1 < len(dirty) else 0


@inline
def explore(relaxation: Relaxation, batch: StateBatch, additive: bool) -> None:
    start(relaxation, relaxation.split, batch, 0, batch.count)
    settle(relaxation, relaxation.split, relaxation.split.cost, additive, None)


@inline
def distance_to(relaxation: Relaxation, fact: int, lane: int) -> float:
    return scalars(relaxation.distance)[fact * LANES + lane]


@inline
def report_goal_distances(relaxation: Relaxation, batch: StateBatch) -> None:
    for lane in range(batch.count):
        batch.values[lane] = distance_to(relaxation, relaxation.goal, lane)


@inline
def cleared_marks(relaxation: Relaxation, all_marks: Bytes, lane: int) -> Bytes:
    count = relaxation.action_count + 1
    marks = window(all_marks, lane * count, count)
    for action in range(count):
        marks[action] = 0
    return marks
