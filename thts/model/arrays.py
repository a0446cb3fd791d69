"""Rows and groups of integers, which grounding, heuristics and wiring handle as arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


def keys_of(rows: Indices, object_count: int) -> NDArray[Any]:
    """One number per row, in the rows' lexicographic order."""
    powers = [object_count**power for power in reversed(range(rows.shape[1]))]
    dtype = np.int64 if object_count ** rows.shape[1] < 2**63 else object
    return rows.astype(dtype, copy=False) @ np.array(powers, dtype)


def joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """Like `concatenate`, but there may be no parts."""
    return np.concatenate(parts) if parts else np.zeros(0, np.int64)


def starts_of(owners: Indices, owner_count: int) -> Indices:
    """Where each owner's items start once sorted by owner, and at the end their total."""
    return np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=owner_count))])


def grouped(owners: Indices, items: Indices, owner_count: int) -> tuple[Indices, Indices]:
    """Starts and items, such that owner `i` has `items[starts[i]:starts[i + 1]]`."""
    return starts_of(owners, owner_count), items[np.argsort(owners, kind="stable")]


def ungrouped(
    starts: NDArray[Any], items: NDArray[Any], owners: Indices
) -> tuple[Indices, Indices]:
    """The items of some owners, each with its owner's position in `owners`."""
    firsts = starts[owners]
    positions, indices = spans(firsts, starts[owners + 1] - firsts)
    return positions, items[indices].astype(np.int64)


def spans(firsts: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """Pairs of each `i` and each of the `counts[i]` numbers from `firsts[i]` on."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - (np.cumsum(counts) - counts))[owners]


def distinct_rows(rows: Indices, object_count: int) -> tuple[Indices, Indices]:
    """The distinct rows in order, and the position of each row among them."""
    keys = keys_of(rows, object_count)
    _, firsts, positions = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], positions


def distinct_pairs(owners: Indices, items: Indices) -> tuple[Indices, Indices]:
    """Sorted and without repeats. Both are at least 0 and below 2**31."""
    keys = np.sort(owners << 32 | items)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> 32, keys & 0xFFFFFFFF
