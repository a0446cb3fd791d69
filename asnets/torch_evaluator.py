"""The network in the search through PyTorch: batches of states, on any device.

A batch is padded to a power of two. Each such size has its own inputs, which stay in place, so on a
GPU its whole pass is one CUDA graph.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asnets.architecture import Architecture, Weights
from asnets.devices import checked_device
from asnets.features import encode_all, make_coder
from asnets.module import ASNet, TorchWiring
from asnets.wiring import Wiring
from thts.compiled.records import Singles
from thts.model.task import Task

Pass = Callable[[], tuple[Tensor, Tensor]]

_LARGEST_BATCH = 64
_MOST_UNITS = 1 << 23  # in a batch: each takes a few hundred bytes while it is evaluated
_WARM_UPS = 3


class TorchEvaluator:
    def __init__(
        self, architecture: Architecture, weights: Weights, task: Task, wiring: Wiring, device: str
    ) -> None:
        self._wiring = TorchWiring(wiring, checked_device(device))
        self._module = ASNet(architecture, weights).to(self._wiring.device).eval()
        self._coder = make_coder(task, architecture.features)
        units = len(wiring.port_link) + len(wiring.action_schema) + 1
        doublings = min(_LARGEST_BATCH, max(1, _MOST_UNITS // units)).bit_length()
        self.batch_size = 1 << doublings - 1
        # Compiling, capturing and the device's start-up belong here, not in the first decision.
        self._passes = [self._pass_for(1 << power) for power in range(doublings)]
        self(task.words_of(task.initial_state)[None])

    def __call__(self, states: NDArray[np.int64]) -> tuple[Singles, Singles]:
        """From up to `batch_size` packed states to probabilities [state, action] and risks."""
        count = len(states)
        words, codes, run = self._passes[(count - 1).bit_length()]
        words[:count].copy_(torch.from_numpy(states))
        codes[:count].copy_(torch.from_numpy(encode_all(self._coder, states)))
        probabilities, risks = run()
        return probabilities[:count].cpu().numpy(), risks[:count].cpu().numpy()

    def _pass_for(self, size: int) -> tuple[Tensor, Tensor, Pass]:
        operators, device = self._coder.operators, self._wiring.device
        words = torch.zeros(size, operators.word_count, dtype=torch.int64, device=device)
        codes = torch.zeros(size, operators.action_count, dtype=torch.uint8, device=device)
        run = partial(outputs, self._module, self._wiring, words, codes)
        return words, codes, _captured(run, device) if device.type == "cuda" else run


@torch.no_grad()
def outputs(
    module: ASNet, wiring: TorchWiring, words: Tensor, codes: Tensor
) -> tuple[Tensor, Tensor]:
    """It must never read a value back to the CPU, or it could not be captured."""
    logits, risks = module(wiring, words, codes)
    return logits.softmax(1).nan_to_num(), risks


def _captured(run: Pass, device: torch.device) -> Pass:
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UPS):
                run()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            results = run()

    def replay() -> tuple[Tensor, Tensor]:
        graph.replay()
        return results

    return replay
