"""What the search asks of a heuristic: the estimates of a batch of states."""

import numpy as np

from thts.compiled.memory import zeros
from thts.compiled.records import Floats, Record, Words, record

LANES = 8  # states evaluated together
FAR = 1e30  # costs and their sums stop here, so that overflow is never taken for a dead end


@record
class StateBatch(Record):
    count: int  # at most LANES
    states: Words  # [lane, word]
    values: Floats  # [lane] infinite in a proved dead end
    work: int  # each exploration adds its own
    unfinished: int  # the last so many estimates met the deadline, and say nothing


def make_batch(word_count: int) -> StateBatch:
    return StateBatch(states=zeros(LANES * word_count, np.int64), values=zeros(LANES, np.float64))
