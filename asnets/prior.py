"""A trained network, ready to guide the planner on any problem of its domain."""

import math
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from asnets import checkpoint
from asnets.architecture import Architecture, Weights
from asnets.compiled_evaluator import evaluate, make_network
from asnets.devices import AUTO, checked_device, chosen_device, warn_of_unusable_gpu
from asnets.signature import Signature, differences, signature_of
from asnets.training_settings import TrainingSettings
from asnets.wiring import wire
from thts.compiled.entries import PlugIn
from thts.errors import InputError, checked_seed
from thts.memo import remembered
from thts.model.task import Action, State, Task
from thts.search.prior import BatchPrior, CompiledPrior, PriorRequest
from thts.validation import validated

_WORK_PER_PORT = 8
_DIFFERENCES_SHOWN = 4


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    architecture: Architecture
    weights: Weights
    device: str | None = None  # None: compiled, on the CPU

    def __repr__(self) -> str:
        return f'<ASNet prior for "{self.architecture.domain}">'

    def save(self, path: str | os.PathLike[str]) -> None:
        checkpoint.write(path, self.architecture, self.weights)

    def bind(
        self, task: Task, device: str | None = None, usual_batch: int = 1
    ) -> CompiledPrior | BatchPrior:
        """The planner calls this."""
        check_domain(self.architecture, task)
        wiring, asked = wire(task), device or self.device
        work = _WORK_PER_PORT * len(wiring.port_link)
        device = chosen_device(asked, len(wiring.port_link), usual_batch)
        if device is not None:
            from asnets.torch_evaluator import shared_evaluator  # torch takes seconds to import

            try:
                evaluator = shared_evaluator(self.architecture, self.weights, task, device)
                return BatchPrior(evaluator, evaluator.batch_size, work, overlaps=usual_batch > 1)
            except RuntimeError as fault:  # such as too little memory for this problem
                if asked != AUTO:
                    raise
                warn_of_unusable_gpu(fault)
        network = make_network(self.architecture, self.weights, task, wiring)
        return CompiledPrior(PlugIn.of(evaluate, network), work)

    def policy(self, task: Task) -> Callable[[State], dict[Action, float]]:
        """A function from a state to the probability of each applicable action."""
        outputs = self._outputs(task)
        return lambda state: outputs(state)[0]

    def goal_probability(self, task: Task) -> Callable[[State], float]:
        """A function from a state to the value head's guess at the chance of reaching the goal."""
        outputs = self._outputs(task)

        def guess(state: State) -> float:
            risk = outputs(state)[1]  # 0 only where the heuristic counts no action
            return math.exp(-risk) if risk else float(task.is_goal(state))

        return guess

    def _outputs(self, task: Task) -> Callable[[State], tuple[dict[Action, float], float]]:
        bound = self.bind(task)
        lock = threading.Lock()  # an evaluator has one set of activations, and releases the GIL

        def outputs(state: State) -> tuple[dict[Action, float], float]:
            actions = task.applicable(state)
            indices = [action.index for action in actions]
            words = task.words_of(state)
            with lock:
                if isinstance(bound, BatchPrior):
                    (row,), (risk,) = bound.evaluate(words[None])
                    values = row[indices]
                else:
                    values = np.zeros(len(actions), np.float32)
                    request = PriorRequest(state=words, actions=indices, probabilities=values)
                    bound.plug_in(request)
                    risk = request.risk
            return dict(zip(actions, values.tolist(), strict=True)), float(risk)

        return outputs


@remembered
def _signature(task: Task) -> Signature:
    return signature_of(task.problem.domain)


def check_domain(architecture: Architecture, task: Task) -> None:
    domain, found = task.problem.domain, differences(architecture.signature, _signature(task))
    if found:
        hidden = len(found) - _DIFFERENCES_SHOWN
        listed = "; ".join(found[:_DIFFERENCES_SHOWN]) + (f"; {hidden} more" if hidden > 0 else "")
        raise InputError(
            f'The network is for the domain "{architecture.domain}", and the domain '
            f'"{domain.name}" of "{task.name}" differs from it: {listed}.'
        )


def untrained_prior(
    task: Task, seed: int = 0, features: str = "relaxed-plan", layers: int = 2
) -> Prior:
    """Random weights, scaled by each module's number of inputs."""
    validated(TrainingSettings, {"features": features, "layers": layers})
    domain, rng = task.problem.domain, np.random.default_rng(checked_seed(seed))
    architecture = Architecture(domain.name, signature_of(domain), features, layers)
    weights: Weights = {}
    for name, shape in architecture.shapes().items():
        layer, part = name.rsplit("_", 1)
        if part == "bias":
            weights[name] = np.zeros(shape, np.float32)
            continue
        is_action = layer.startswith("action")
        owners = architecture.link_schemas() if is_action else architecture.link_predicates()
        kinds, own_inputs, _ = architecture.shapes()[f"{layer}_own"]
        link_inputs = architecture.shapes()[f"{layer}_links"][1]
        inputs = np.bincount(owners, minlength=kinds) * link_inputs + own_inputs
        scale = (inputs[owners] if part == "links" else inputs) ** -0.5
        weights[name] = (rng.uniform(-1, 1, shape) * scale[:, None, None]).astype(np.float32)
    return Prior(architecture, weights)


def load(path: str | os.PathLike[str], *, device: str | None = None) -> Prior:
    """Reads a checkpoint. With a torch `device`, the network runs there, in batches."""
    prior = Prior(*checkpoint.read(path), device)
    if device is not None and device != AUTO:
        checked_device(device)
    return prior
