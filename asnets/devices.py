"""Where torch runs the network. It takes seconds to import, so that waits until it is needed."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from thts.errors import InputError

if TYPE_CHECKING:
    import torch

AUTO = "auto"

# Ports times states in one call. The CPU takes about 2 ms for this many, which should be several
# times a call to a GPU. Timing both instead would keep runs from repeating.
_LEAST_FOR_A_GPU = 25_000


def chosen_device(name: str | None, port_count: int, batch_size: int) -> str | None:
    """AUTO becomes "cuda" or None. Any other name stays."""
    if name != AUTO:
        return name
    if port_count * batch_size < _LEAST_FOR_A_GPU:
        return None
    import torch

    if not torch.cuda.is_available():
        return None
    if fault := _fault_of(torch.device("cuda")):
        warn_of_unusable_gpu(fault)
        return None
    return "cuda"


def warn_of_unusable_gpu(fault: Exception) -> None:
    log = logging.getLogger("thts")
    log.warning("The GPU cannot be used: %s. Using the CPU.", _first_sentence(fault))


def checked_device(name: str) -> torch.device:
    import torch

    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise InputError(
            f'The device "{name}" is not available. Give "{AUTO}", or a torch device such as '
            '"cuda" or "cuda:1", or leave it out to use the CPU.'
        ) from None
    if fault := _fault_of(device):
        raise InputError(
            f'The device "{name}" is not available: {_first_sentence(fault)}. '
            "Leave it out to use the CPU."
        ) from fault
    return device


def _fault_of(device: torch.device) -> Exception | None:
    """Torch can list a GPU that is full, too old for its kernels, or inherited through a fork."""
    import torch

    try:
        (torch.zeros(1, device=device) + 1).cpu()  # zeros alone need no kernel
    # Torch reports a missing backend in all these ways.
    except (RuntimeError, AssertionError, ImportError, torch.cuda.DeferredCudaCallError) as error:
        return error
    return None


def _first_sentence(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or repr(error)
