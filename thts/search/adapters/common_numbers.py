"""Random numbers for sampling a model's outcomes, shared by the actions of one state.

A search takes the best of many sampled means, so it would favour the actions that were lucky. Here
sample k meets the same numbers whatever the action, and the samples spread evenly: their first
draws are Halton's sequence, shifted at random for each state.
"""

import random
from functools import cache
from typing import Self

_BASES = (2, 3, 5, 7)
_EXACT_BITS = 32


@cache
def _radical_inverse(sample: int, base: int) -> float:
    return (sample % base + _radical_inverse(sample // base, base)) / base if sample else 0.0


class CommonNumbers(random.Random):
    """Draws after the first few are those of an ordinary generator, seeded for the sample."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self._seed, self._rest = seed, random.Random(seed)
        self._state, self._shifts = -1, list[float]()
        self._sample = self._draws = 0

    def begin(self, state: int, sample: int) -> Self:
        if state != self._state:
            self._rest.seed(hash((self._seed, state)))
            self._state, self._shifts = state, [self._rest.random() for _ in _BASES]
        self._sample, self._draws, self.gauss_next = sample, 0, None
        return self

    def random(self) -> float:
        draw = self._draws
        self._draws += 1
        if draw < len(_BASES):
            return (self._shifts[draw] + _radical_inverse(self._sample, _BASES[draw])) % 1
        if draw == len(_BASES):
            self._rest.seed(hash((self._seed, self._state, self._sample)))
        return self._rest.random()

    def getrandbits(self, k: int) -> int:
        bits = 0
        while k > 0:
            count = min(k, _EXACT_BITS)
            bits, k = bits << count | int(self.random() * (1 << count)), k - count
        return bits
