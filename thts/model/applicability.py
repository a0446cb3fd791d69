"""Conditions, goals and applicable actions in a packed state."""

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import bit, lowest_bit, without_lowest_bit
from thts.compiled.records import Ints, Words
from thts.model.arrays import grouped, ungrouped
from thts.model.grounding.atoms import Atoms
from thts.model.operators import Operators


def pack(bits: np.ndarray, word_count: int) -> Words:
    padded = np.zeros(64 * word_count, bool)
    padded[: len(bits)] = bits
    return np.packbits(padded, bitorder="little").view(np.int64)


def unpack(words: Words) -> np.ndarray:
    """The bits along the last axis."""
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")


def choose_watched_atoms(operators: Operators, atoms: Atoms) -> None:
    """Each action waits for an atom of the predicate that is least often true at the start."""
    density = np.zeros(atoms.count)
    for name, first in atoms.first.items():
        span = slice(first, first + len(atoms.relations[name]))
        density[span] = (atoms.initial[span].sum() + 1) / (span.stop - span.start + 1)
    actions = np.arange(operators.action_count)
    owners, tests = ungrouped(operators.test_start, operators.tests, actions)
    positive = (tests >= 0) & (tests % 2 == 0)
    owners, needed = owners[positive], tests[positive] // 2
    order = np.lexsort((needed, density[needed], owners))
    rarest = order[np.diff(owners[order], prepend=-1) != 0]
    waits_for = np.full(len(actions), atoms.count)
    waits_for[owners[rarest]] = needed[rarest]
    operators.watcher_start, operators.watchers = grouped(waits_for, actions, atoms.count + 1)
    operators.watched = pack(np.diff(operators.watcher_start)[:-1] > 0, operators.word_count)


@kernel
def holds(operators: Operators, node: int, state: Words) -> bool:
    for position in range(operators.test_start[node], operators.test_start[node + 1]):
        test = operators.tests[position]
        if test >= 0:
            if bit(state, test >> 1) == test & 1:
                return False
            continue
        satisfied = False
        for option in range(operators.child_start[~test], operators.child_start[~test + 1]):
            if holds(operators, operators.children[option], state):
                satisfied = True
                break
        if not satisfied:
            return False
    return True


@inline
def _collect(operators: Operators, atom: int, state: Words, actions: Ints, count: int) -> int:
    for position in range(operators.watcher_start[atom], operators.watcher_start[atom + 1]):
        if holds(operators, operators.watchers[position], state):
            actions[count] = operators.watchers[position]
            count += 1
    return count


@kernel
def list_applicable(operators: Operators, state: Words, actions: Ints) -> int:
    """Writes the applicable actions, always in the same order, and gives their number."""
    count = _collect(operators, operators.atom_count, state, actions, 0)
    for index in range(operators.word_count):
        word = state[index] & operators.watched[index]
        while word:
            count = _collect(operators, 64 * index + lowest_bit(word), state, actions, count)
            word = without_lowest_bit(word)
    return count
