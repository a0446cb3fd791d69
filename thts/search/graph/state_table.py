"""The state table: each distinct state once, with what is known of it whatever node it is in.

It uses linear hashing, which splits one bucket per new state, so growing never pauses the search.
"""

import numpy as np

from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import copy_words, scramble
from thts.compiled.memory import Arena
from thts.compiled.pointers import window
from thts.compiled.records import Float32, Int32, Ints, Record, Rows, Singles, Words, record

NONE = 0  # row 0 of every pool is unused, so that fresh memory links to nothing
PREFERENCE_BYTES = 8


@record
class StateRow(Record):
    hash: Int32
    next_in_bucket: Int32
    heuristic: Float32  # once evaluated; infinite in a proved dead end
    risk: Float32  # the prior's, once asked: minus the log of the goal probability
    abstract: Int32  # this state with unreadable atoms forgotten; NONE until evaluated
    node: Int32  # where states are merged, the node of the states that this one abstracts
    representative: Int32  # the first of those states; it is searched for them all
    first_preference: Int32  # NONE until the prior is asked
    preference_count: Int32
    last_outcome: Int32  # the last that was made to lead here, if that expansion was not undone
    is_estimated: bool
    is_goal: bool
    has_prior: bool
    was_expanded: bool


@record
class States(Record):
    word_count: int
    count: int
    rows: Rows[StateRow]
    words: Words  # [state, word]
    buckets: Ints  # the first state of each; there are as many buckets as states
    mask: int  # one less than the power of two above `count`

    # The prior's answers: each state's applicable actions, with their probabilities.
    preference_count: int
    preferred_action: Ints
    preference: Singles


def state_bytes(word_count: int) -> int:
    return StateRow.numba_type.size + 8 * word_count + 4


def make_states(arena: Arena, word_count: int, byte_limit: int, action_count: int) -> States:
    """`action_count` is 0 where there is no prior."""
    capacity = byte_limit // state_bytes(word_count) + 16
    preferences = min(byte_limit // PREFERENCE_BYTES + action_count, 2**31 - 1) * (action_count > 0)
    return States(
        word_count=word_count,
        count=1,
        rows=Rows(StateRow, capacity, arena),
        words=arena.zeros(capacity * word_count, np.int64),
        buckets=arena.zeros(capacity, np.int32),
        mask=1,
        preference_count=1,
        preferred_action=arena.zeros(preferences, np.int32),
        preference=arena.zeros(preferences, np.float32),
    )


@inline
def words_of(states: States, state: int) -> Words:
    return window(states.words, state * states.word_count, states.word_count)


@inline
def hash_of(words: Words) -> int:
    bits = np.uint64(0)
    for index in range(len(words)):
        bits = scramble(bits + np.uint64(words[index]))
    return np.int64(bits >> 33)  # type: ignore[return-value]


@inline
def _bucket(states: States, code: int) -> int:
    bucket = code & states.mask
    return bucket if bucket < states.count else bucket & (states.mask >> 1)


@inline
def _link(states: States, state: int) -> None:
    bucket = _bucket(states, states.rows[state].hash)
    states.rows[state].next_in_bucket = states.buckets[bucket]
    states.buckets[bucket] = state


@inline
def find_state(states: States, words: Words, code: int) -> int:
    """Its number, or NONE. `code` is its hash."""
    state = states.buckets[_bucket(states, code)]
    while state != NONE:
        if states.rows[state].hash == code:
            stored, difference = words_of(states, state), 0
            for index in range(len(words)):
                difference |= stored[index] ^ words[index]
            if difference == 0:
                break
        state = states.rows[state].next_in_bucket
    return state


@kernel
def intern(states: States, words: Words) -> int:
    """The number of a state, which is added if it is new."""
    code = hash_of(words)
    known = find_state(states, words, code)
    if known != NONE:
        return known
    state = states.count
    states.count += 1
    if state > states.mask:
        states.mask = 2 * states.mask + 1
    split = state & (states.mask >> 1)
    member, states.buckets[split] = states.buckets[split], NONE
    while member != NONE:
        following = states.rows[member].next_in_bucket
        _link(states, member)
        member = following
    copy_words(words, words_of(states, state))
    states.rows[state].hash = code
    _link(states, state)
    return state
