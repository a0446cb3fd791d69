"""Distances to every fact, from a whole batch of states at once: one state in each vector lane.

distance(fact) = min over the rules that gain it of cost + combined distance of the rule's needs.
Lanes cannot share a priority queue, so rules are revisited in order until nothing improves.
"""

import math

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import lowest_bit, without_lowest_bit
from thts.compiled.pointers import window
from thts.compiled.records import Singles, Words
from thts.compiled.vectors import any_less, filled, maximum, minimum, scalars, where_less
from thts.heuristics.relaxation import FAR, LANES, Batch, Relaxation


@inline
def tested_bits(relaxation: Relaxation, state: Words, index: int) -> int:
    """In one word of a state, the atoms whose value there is a fact."""
    true = state[index]
    return true & relaxation.tested_true[index] | ~true & relaxation.tested_false[index]


@inline
def fact_at(relaxation: Relaxation, state: Words, index: int, offset: int) -> int:
    return relaxation.literal_fact[2 * (64 * index + offset) + (~state[index] >> offset & 1)]


@inline
def mark_every_rule(relaxation: Relaxation, dirty: Words) -> None:
    for index in range(len(dirty) - 1):
        dirty[index] = -1
    dirty[len(dirty) - 1] = ~(-1 << (len(relaxation.cost) & 63))


@kernel
def start(relaxation: Relaxation, batch: Batch, first: int, count: int) -> None:
    """Puts `count` states of the batch in the first lanes, and marks every rule."""
    distance = relaxation.distance
    for fact in range(len(distance)):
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
    mark_every_rule(relaxation, relaxation.dirty)
    relaxation.explored = count == batch.count


@inline
def settle(relaxation: Relaxation, costs: Singles, additive: bool, supported: bool) -> None:
    """Lowers distances until no marked rule is left. Needs are summed, or else maximised."""
    distance, dirty = relaxation.distance, relaxation.dirty
    need_start, needs = relaxation.need_start, relaxation.needs
    gain_start, gains = relaxation.gain_start, relaxation.gains
    wake_start, wake_word, wake_mask = (
        relaxation.wake_start,
        relaxation.wake_word,
        relaxation.wake_mask,
    )
    index, clean = 0, 0
    while clean < len(dirty):
        clean += 1
        word = dirty[index]
        while word:
            clean = 0
            offset = lowest_bit(word)
            dirty[index] &= ~(1 << offset)
            rule = 64 * index + offset
            total = filled(distance, 0.0)
            for position in range(need_start[rule], need_start[rule + 1]):
                needed = distance[needs[position]]
                total = total + needed if additive else maximum(total, needed)
            total += costs[rule]
            for position in range(gain_start[rule], gain_start[rule + 1]):
                fact = gains[position]
                old = distance[fact]
                if any_less(total, old):
                    distance[fact] = where_less(total, old, minimum(total, FAR), old)
                    if supported:
                        supporter = relaxation.supporter
                        supporter[fact] = where_less(total, old, rule, supporter[fact])
                    for wake in range(wake_start[fact], wake_start[fact + 1]):
                        dirty[wake_word[wake]] |= wake_mask[wake]
            word = dirty[index] & (-2 << offset)
        index = index + 1 if index + 1 < len(dirty) else 0


@kernel
def settle_maximum(relaxation: Relaxation, costs: Singles) -> None:
    settle(relaxation, costs, False, False)


@inline
def distance_to(relaxation: Relaxation, fact: int, lane: int) -> float:
    return scalars(relaxation.distance)[fact * LANES + lane]


@inline
def report_goal_distances(relaxation: Relaxation, batch: Batch) -> None:
    for lane in range(batch.count):
        batch.values[lane] = distance_to(relaxation, relaxation.goal, lane)


@inline
def clear_marks(relaxation: Relaxation) -> None:
    marks = relaxation.marks
    for action in range(len(marks)):
        marks[action] = 0
