"""Which errors mean that memory ran out, on the CPU or on a device."""

import errno
import re
import sys

# Torch has a class for its own CUDA allocator. Drivers, libraries and the CPU give only words.
_TORCH_WORDS = re.compile(
    r"(CUDA|HIP|XPU|MPS backend)( error:)? out of memory|_STATUS_ALLOC_FAILED"
    r"|DefaultCPUAllocator: (can't allocate|not enough) memory"
)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Also if such an error led to this one, as when a full GPU is reported as not available."""
    torch, seen = sys.modules.get("torch"), set()
    while error is not None and id(error) not in seen:
        if (
            isinstance(error, (MemoryError, getattr(torch, "OutOfMemoryError", MemoryError)))
            or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
            or (isinstance(error, RuntimeError) and _TORCH_WORDS.search(str(error)))
        ):
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False
