"""Clears the atoms that nothing can read any more, so that states which differ only there merge.

An atom is read by every node that tests it, harmful effects and conditions on costs included. If
the relaxation reaches none of those nodes, none can fire again. Atoms that anything tests negated
are never cleared, since clearing one could enable something.
"""

import math

import numpy as np

from thts.compiled.entries import Entry, PlugIn
from thts.compiled.kernels import inline
from thts.compiled.machine import lowest_bit, without_lowest_bit
from thts.compiled.records import Ints, Record, Words, record
from thts.compiled.vectors import Vector, Vectors8, any_less, filled, maximum, minimum, scalars
from thts.heuristics.exploration import explore
from thts.heuristics.interface import LANES, StateBatch
from thts.heuristics.options import HeuristicOptions
from thts.heuristics.relaxation import Facts, Relaxation, path_tests
from thts.memo import remembered
from thts.model.applicability import pack
from thts.model.arrays import distinct_pairs, starts_of, ungrouped
from thts.model.operators import Operators


@record
class Readers(Record):
    relaxation: Relaxation
    forgettable: Words  # [word]
    reader_start: Ints  # [atom + 1]
    readers: Ints
    need_start: Ints  # [reader + 1]
    needs: Ints  # facts
    nearest: Vectors8  # one vector: the distance to the nearest reader


def make_forgetter(options: HeuristicOptions) -> PlugIn:
    """It reuses the last exploration of a heuristic that was made from the same options."""
    readers = _readers(options.task.operators)
    return PlugIn.of(forget, readers.copied(relaxation=options.relaxation, nearest=np.zeros(LANES)))


@remembered
def _readers(operators: Operators) -> Readers:
    nodes = np.flatnonzero(np.diff(operators.test_start))
    readers, tests = ungrouped(operators.test_start, operators.tests, nodes)
    kept = np.zeros(operators.atom_count, bool)
    kept[tests[(tests >= 0) & ((tests % 2 == 1) | (nodes[readers] == operators.goal))] // 2] = True
    atoms, readers = distinct_pairs(tests[tests >= 0] // 2, readers[tests >= 0])
    needers, needed = path_tests(operators, nodes)
    needers, needs = distinct_pairs(needers, Facts(operators).of(needed))
    return Readers(
        forgettable=pack(~kept, operators.word_count),
        reader_start=starts_of(atoms, operators.atom_count),
        readers=readers,
        need_start=starts_of(needers, len(nodes)),
        needs=needs,
    )


@inline
def _nearest_reader(readers: Readers, atom: int) -> Vector:
    distance = readers.relaxation.distance
    nearest = filled(distance, math.inf)
    for position in range(readers.reader_start[atom], readers.reader_start[atom + 1]):
        reader = readers.readers[position]
        farthest = filled(distance, 0.0)
        for need in range(readers.need_start[reader], readers.need_start[reader + 1]):
            farthest = maximum(farthest, distance[readers.needs[need]])
        nearest = minimum(nearest, farthest)
        own = distance[readers.relaxation.literal_fact[2 * atom]]
        if not any_less(maximum(own, 1e31), nearest):  # read in every lane that can have it
            break
    return nearest


@Entry
def forget(readers: Readers, batch: StateBatch) -> None:
    """Changes the states of a batch that the heuristic has just been given."""
    relaxation = readers.relaxation
    if not relaxation.explored:
        explore(relaxation, batch, False)
    relaxation.explored = False
    word_count = relaxation.word_count
    for index in range(word_count):
        word = 0
        for lane in range(batch.count):
            word |= batch.states[lane * word_count + index] & readers.forgettable[index]
        while word:
            offset = lowest_bit(word)
            word = without_lowest_bit(word)
            readers.nearest[0] = _nearest_reader(readers, 64 * index + offset)
            for lane in range(batch.count):
                if scalars(readers.nearest)[lane] == math.inf:
                    batch.states[lane * word_count + index] &= ~(1 << offset)
