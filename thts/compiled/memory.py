"""Arrays that cost memory only once written, so that a pool can be made at its full size."""

import contextlib
import ctypes
import math
import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64
_HUGE_PAGE = 1 << 21
_SMALL_START = 1 << 17  # most searches end within it, and should not pay for a huge page
_LEAST_FOR_HUGE_PAGES = 1 << 26  # in smaller arrays they would round memory up too much


def _address_of(memory: Any) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Arena:
    """Makes arrays, and controls the pages of the large ones."""

    def __init__(self) -> None:
        self._maps: list[tuple[mmap.mmap, int]] = []  # each with its first huge page's offset
        self._huge = False

    def zeros(self, shape: int | tuple[int, ...], dtype: Any) -> NDArray[Any]:
        """Aligned to a cache line."""
        count = math.prod(shape) if isinstance(shape, tuple) else shape
        size = count * np.dtype(dtype).itemsize
        memory: Any
        if size <= _SMALL_START:
            memory = np.zeros(size + _CACHE_LINE, np.uint8)
            offset = -_address_of(memory) % _CACHE_LINE
        else:
            memory = mmap.mmap(-1, size + _HUGE_PAGE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
            offset = -(_address_of(memory) + _SMALL_START) % _HUGE_PAGE
            self._maps.append((memory, offset + _SMALL_START))
        return np.frombuffer(memory, dtype, count, offset).reshape(shape)

    def check_room_for_another(self) -> None:
        """Raises OSError if the process may not have as much address space again."""
        if size := sum(len(memory) for memory, _ in self._maps):
            mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, prot=0).close()

    def use_huge_pages(self, huge: bool) -> None:
        """They make a search faster, but touching a new one can stall it for milliseconds."""
        if huge != self._huge:
            self._huge = huge
            with contextlib.suppress(AttributeError, OSError):  # not every system has them
                for memory, start in self._maps:
                    if len(memory) > _LEAST_FOR_HUGE_PAGES:
                        memory.madvise(mmap.MADV_HUGEPAGE if huge else mmap.MADV_NOHUGEPAGE, start)

    def release(self, extent: int) -> Iterator[bool]:
        """Gives back the first `extent` bytes of each array, in steps too short to notice."""
        for memory, start in self._maps:
            for offset in range(start, min(start + extent, len(memory)), _HUGE_PAGE):
                memory.madvise(mmap.MADV_DONTNEED, offset, _HUGE_PAGE)
                yield True


def zeros(shape: int | tuple[int, ...], dtype: Any) -> NDArray[Any]:
    return Arena().zeros(shape, dtype)
