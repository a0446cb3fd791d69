"""Arrays that cost memory only once written, so that a pool can be made at its full size."""

import contextlib
import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64
_HUGE_PAGE = 1 << 21
_SMALL_START = 1 << 17  # most searches end within it, and should not pay for a huge page


def zeros(shape: int | tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Aligned to a cache line."""
    count = math.prod(shape) if isinstance(shape, tuple) else shape
    size = count * np.dtype(dtype).itemsize
    memory: Any
    if size <= _SMALL_START:
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        offset = -memory.ctypes.data % _CACHE_LINE
    else:
        memory = mmap.mmap(-1, size + _HUGE_PAGE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        offset = -(np.frombuffer(memory, np.uint8).ctypes.data + _SMALL_START) % _HUGE_PAGE
        if size > 32 * _HUGE_PAGE:
            with contextlib.suppress(AttributeError, OSError):  # not every system has them
                memory.madvise(mmap.MADV_HUGEPAGE, offset + _SMALL_START)
    return np.frombuffer(memory, dtype, count, offset).reshape(shape)
