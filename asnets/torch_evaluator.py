"""The network in the search through PyTorch: batches of states, on any device.

A batch is padded to a power of two. The inputs stay in place, so on a GPU the whole pass for each
such size is one CUDA graph.
"""

import os
import threading
from collections.abc import Callable
from functools import partial
from weakref import WeakValueDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asnets.architecture import Architecture, Weights
from asnets.cuda_graphs import captured
from asnets.devices import checked_device
from asnets.features import encode_all, make_coder
from asnets.module import ASNet, TorchWiring
from asnets.wiring import wire
from thts.compiled.records import Singles
from thts.model.task import Task

Pass = Callable[[], tuple[Tensor, Tensor]]

_LARGEST_BATCH = 64
_MOST_UNITS = 1 << 23  # in a batch: each takes a few hundred bytes while it is evaluated


class TorchEvaluator:
    """Threads may share it."""

    def __init__(
        self, architecture: Architecture, weights: Weights, task: Task, device: torch.device
    ) -> None:
        wiring, operators = wire(task), task.operators
        units = len(wiring.port_link) + len(wiring.action_schema) + 1
        doublings = min(_LARGEST_BATCH, max(1, _MOST_UNITS // units)).bit_length()
        self.batch_size = size = 1 << doublings - 1
        self._lock = threading.Lock()
        self._coder = make_coder(task, architecture.features)
        self._inputs = (
            torch.zeros(size, operators.word_count, dtype=torch.int64, device=device),
            torch.zeros(size, operators.action_count, dtype=torch.uint8, device=device),
        )
        # A graph holds only addresses, so these must outlive it.
        self._module = ASNet(architecture, weights).to(device).eval()
        self._wiring = TorchWiring(wiring, device)
        # Compiling, capturing and the device's start-up belong here, not in the first decision.
        passes: list[Pass] = [
            partial(outputs, self._module, self._wiring, *(t[: 1 << power] for t in self._inputs))
            for power in range(doublings)
        ]
        self._passes = captured(passes, device) if device.type == "cuda" else passes
        self(task.words_of(task.initial_state)[None])

    def __call__(self, states: NDArray[np.int64]) -> tuple[Singles, Singles]:
        """From up to `batch_size` packed states to probabilities [state, action] and risks."""
        count = len(states)
        words, codes = self._inputs
        with self._lock:
            words[:count].copy_(torch.from_numpy(states))
            codes[:count].copy_(torch.from_numpy(encode_all(self._coder, states)))
            probabilities, risks = self._passes[(count - 1).bit_length()]()
            return probabilities[:count].cpu().numpy(), risks[:count].cpu().numpy()


_in_use: WeakValueDictionary[object, TorchEvaluator] = WeakValueDictionary()


def shared_evaluator(
    architecture: Architecture, weights: Weights, task: Task, device: str
) -> TorchEvaluator:
    """Planners that are alive together share one.

    So a planner that another makes in the middle of a decision captures no graphs.
    """
    values = tuple((name, array.tobytes()) for name, array in weights.items())
    key = task, device, architecture.features, values, os.getpid()  # a fork cannot use its GPU
    evaluator = _in_use.get(key) or TorchEvaluator(
        architecture, weights, task, checked_device(device)
    )
    _in_use[key] = evaluator
    return evaluator


@torch.no_grad()
def outputs(
    module: ASNet, wiring: TorchWiring, words: Tensor, codes: Tensor
) -> tuple[Tensor, Tensor]:
    """It must never read a value back to the CPU, or it could not be captured."""
    logits, risks = module(wiring, words, codes)
    return logits.softmax(1).nan_to_num(), risks
