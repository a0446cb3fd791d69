"""Where torch runs the network. It takes seconds to import, so that waits until it is needed."""

from __future__ import annotations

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

    return "cuda" if torch.cuda.is_available() else None


def checked_device(name: str) -> torch.device:
    import torch

    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise InputError(
            f'The device "{name}" is not available. Give "{AUTO}", or a torch device such as '
            '"cuda" or "cuda:1", or leave it out to use the CPU.'
        ) from None
    try:
        torch.zeros(1, device=device).cpu()
    # Torch reports a missing backend in all these ways.
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).strip().splitlines()[0].partition(". ")[0].rstrip(".")
        raise InputError(
            f'The device "{name}" is not available: {reason}. Leave it out to use the CPU.'
        ) from None
    return device
