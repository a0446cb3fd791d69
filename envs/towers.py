"""Towers of blocks, for the generators of the blocks worlds. A tower lists its lowest first."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import comb, perm
from random import Random

Towers = Sequence[Sequence[str]]


def block_names(count: int) -> list[str]:
    return [f"b{number}" for number in range(1, count + 1)]


def shuffled(blocks: Sequence[str], random: Random) -> list[str]:
    return random.sample(blocks, len(blocks))


def random_towers(blocks: Sequence[str], random: Random) -> Towers:
    """Every arrangement is equally likely.

    There are C(n-1, k-1) n!/k! arrangements of n blocks in k towers (the Lah numbers), and each
    arises in k! ways from cutting a shuffled row in k - 1 places.
    """
    n = len(blocks)
    totals = list(accumulate(comb(n - 1, k - 1) * perm(n, n - k) for k in range(1, n + 1)))
    cut_count = bisect_right(totals, random.randrange(totals[-1]))
    cuts = sorted(random.sample(range(1, n), cut_count))
    row = shuffled(blocks, random)
    return [row[start:end] for start, end in pairwise([0, *cuts, n])]


def positions(towers: Towers, on_table: str) -> list[str]:
    """One atom for each block, saying what it stands on. `on_table` is that predicate's name."""
    atoms = []
    for tower in towers:
        atoms.append(f"({on_table} {tower[0]})")
        atoms.extend(f"(on {upper} {lower})" for lower, upper in pairwise(tower))
    return atoms


def clear_tops(towers: Towers) -> list[str]:
    return [f"(clear {tower[-1]})" for tower in towers]
