"""Gradient descent, with a running average of the weights in place of a falling learning rate."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch.optim.swa_utils import AveragedModel

from asnets.module import ASNet
from asnets.prior import Prior
from asnets.training.lessons import Lessons
from asnets.training_settings import TrainingSettings
from thts.deadline import Deadline

_PROBLEMS_PER_STEP = 2
_VALUE_WEIGHT = 3.0
_LONGEST_GRADIENT = 2.0
_AVERAGED_SHARE = 0.05  # of the steps so far


class Learner:
    def __init__(
        self, start: Prior, settings: TrainingSettings, device: torch.device, seed: int
    ) -> None:
        self._settings = settings
        self._module = ASNet(start.architecture, start.weights, settings.dropout).to(device)
        self._average = AveragedModel(self._module, multi_avg_fn=_follow_recent_steps)
        # torch.manual_seed would reseed the user's generators on every device.
        self._module.generator = torch.Generator(device).manual_seed(seed)
        self._step_seconds = 0.0  # the longest of the last epoch
        self._optimiser = torch.optim.Adam(
            self._module.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )

    def prior(self) -> Prior:
        return Prior(self._module.architecture, self._average.get_submodule("module").export())  # type: ignore[operator]

    def run_epoch(
        self, curriculum: Sequence[Lessons], rng: random.Random, deadline: Deadline
    ) -> tuple[float, float] | None:
        """Gives the mean losses of the policy and of the value head, or None if no step fits."""
        settings, module = self._settings, self._module
        sizes = [len(lessons.examples) for lessons in curriculum]
        batch_size = max(1, settings.batch_size // _PROBLEMS_PER_STEP)
        history: list[torch.Tensor] = []
        longest = 0.0
        for _ in range(settings.steps_per_epoch):
            # A step cannot be cut short, so none starts that might end late.
            if deadline.earlier(max(longest, self._step_seconds)).has_passed():
                break
            started = deadline.now()
            chosen = rng.choices(curriculum, sizes, k=_PROBLEMS_PER_STEP)
            losses = torch.stack([each.losses(module, batch_size, rng) for each in chosen]).mean(0)
            self._optimiser.zero_grad()
            (losses[0] + _VALUE_WEIGHT * losses[1]).backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(module.parameters(), _LONGEST_GRADIENT)
            self._optimiser.step()
            self._average.update_parameters(module)
            history.append(losses.detach())
            longest = max(longest, deadline.now() - started)
        if not history:
            return None
        self._step_seconds = longest
        policy_loss, value_loss = torch.stack(history).mean(0).tolist()
        return policy_loss, value_loss


def _follow_recent_steps(
    averages: Sequence[torch.Tensor], weights: Sequence[torch.Tensor], count: torch.Tensor | int
) -> None:
    rate = 1 / (1 + _AVERAGED_SHARE * int(count))
    for average, weight in zip(averages, weights, strict=True):
        average.lerp_(weight, rate)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """It is fastest on tensors this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
