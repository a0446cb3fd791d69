"""Recording passes as CUDA graphs, each of which then costs the CPU one launch."""

import gc
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

Results = TypeVar("Results")

_capturing = threading.Lock()  # torch allows one capture at a time in a process


def captured(
    passes: Sequence[Callable[[], Results]], device: torch.device
) -> list[Callable[[], Results]]:
    """The passes share one pool of memory, so a replay overwrites the results of all the others.

    Give them in rising order of size: the smaller then fit in what the last one has freed.
    """
    with _capturing, torch.cuda.device(device):
        stream, pool = _stream_of(torch.cuda.current_device()), torch.cuda.graph_pool_handle()
        stream.wait_stream(torch.cuda.current_stream())

        def capture(run: Callable[[], Results]) -> Callable[[], Results]:
            with torch.cuda.stream(stream):
                run()  # kernels are compiled and loaded on first use, which cannot be captured
            graph = torch.cuda.CUDAGraph()
            capturing = torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local")
            with _no_collection(), capturing:
                results = run()

            def replay() -> Results:
                graph.replay()
                return results

            return replay

        return [capture(run) for run in reversed(passes)][::-1]


@cache
def _stream_of(device_index: int) -> torch.cuda.Stream:
    """cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device_index)  # type: ignore[no-untyped-call]


@contextmanager
def _no_collection() -> Iterator[None]:
    """The collector could destroy an older graph, which spoils the one being captured."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
