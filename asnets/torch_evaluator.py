"""The network in the search through PyTorch: batches of states, on any device."""

import numpy as np
import torch
from numpy.typing import NDArray

from asnets.architecture import Architecture, Weights
from asnets.features import encode_all, make_coder
from asnets.module import ASNet, TorchWiring, checked_device
from asnets.wiring import Wiring
from thts.compiled.records import Singles
from thts.model.task import Task


class TorchEvaluator:
    def __init__(
        self, architecture: Architecture, weights: Weights, task: Task, wiring: Wiring, device: str
    ) -> None:
        self._wiring = TorchWiring(wiring, checked_device(device))
        self._module = ASNet(architecture, weights).to(self._wiring.device).eval()
        self._coder = make_coder(task, architecture.features)
        # Compiling and the device's start-up belong here, not in the first decision.
        self(np.frombuffer(task.initial_state.bits, np.int64)[None].copy())

    def __call__(self, states: NDArray[np.int64]) -> tuple[Singles, Singles]:
        """From [state, word] to probabilities [state, action] and risks [state]."""
        with torch.inference_mode():
            inputs = self._wiring.inputs(states, encode_all(self._coder, states))
            logits, risks = self._module(self._wiring, *inputs)
            return logits.softmax(1).nan_to_num().cpu().numpy(), risks.cpu().numpy()
