"""A user's prior, heuristic, critic and simulation function: calling them, and checking answers."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.errors import InputError

_MODULE_BATCH = 16
_LARGEST_BATCH = 4096


@dataclass(frozen=True)
class Batched:
    """A function from a list of states to as many answers."""

    function: Callable[[list[Any]], Any]
    size: int

    def __call__(self, states: list[Any]) -> Sequence[Any]:
        answers = _plain(self.function(states))
        if not isinstance(answers, list | tuple) or len(answers) != len(states):
            given = len(answers) if isinstance(answers, list | tuple) else repr(answers)
            raise InputError(
                f"A batched function was given {len(states)} states, and gave {given}."
            )
        return answers


def batched(function: Callable[[list[Any]], Any], size: int = 16) -> Batched:
    """Marks a function that takes a list of up to `size` states."""
    if not callable(function) or not isinstance(size, int) or not 1 <= size <= _LARGEST_BATCH:
        raise InputError(f"thts.batched takes a function, and a size from 1 to {_LARGEST_BATCH}.")
    return Batched(function, size)


def as_batched(name: str, guide: Any, features: Callable[[Any], Any] = np.asarray) -> Batched:
    if isinstance(guide, Batched):
        return guide
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    if torch and isinstance(guide, torch.nn.Module):
        embeds = any(isinstance(part, torch.nn.Embedding) for part in guide.modules())

        def forward(states: list[Any]) -> Any:
            like = next(guide.parameters(), torch.zeros(0))
            rows = torch.as_tensor(np.stack([features(state) for state in states]))
            if embeds and not rows.is_floating_point():
                rows = rows.to(like.device, torch.long)
            else:
                rows = (rows[:, None] if rows.ndim == 1 else rows).to(like)
            with torch.no_grad():
                return guide(rows)

        return Batched(forward, _MODULE_BATCH)
    if not callable(guide):
        raise InputError(f"{name}= takes a function or a torch module, not {type(guide).__name__}.")
    return Batched(lambda states: [guide(state) for state in states], 1)


def _plain(answer: Any) -> Any:
    """Arrays and tensors become lists and numbers."""
    return answer.tolist() if hasattr(answer, "tolist") else answer


def number(name: str, answer: Any) -> float:
    """A critic's or heuristic's, which may come in an array of one."""
    value = _plain(answer)
    while isinstance(value, list | tuple) and len(value) == 1:
        value = _plain(value[0])
    if not isinstance(value, int | float) or math.isnan(value):
        raise InputError(f"{name}= must give a number for each state, not {value!r}.")
    return value


def weights(answer: Any, count: int) -> NDArray[np.float64]:
    """A prior's, given as a sequence."""
    try:
        values = np.asarray(_plain(answer), float)
    except (TypeError, ValueError):
        raise InputError(f"The prior must give a weight for each action, not {answer!r}.") from None
    if answer is None:
        raise InputError("The prior must give a weight for each action, not None.")
    if values.size != count:
        raise InputError(f"The prior gave {values.size} weights for {count} actions.")
    return values.reshape(count)


def distribution(answer: Any, choices: dict[int, Any], every: int | None) -> NDArray[np.float64]:
    """Over the choices. Where all states share `every` actions, a weight for each will do too."""
    if isinstance(answer, Mapping):
        found = [answer.get(a, answer.get(str(a))) for a in choices.values()]
        if answer and all(weight is None for weight in found):
            raise InputError(f"The prior names no applicable action: it gave {answer!r}.")
        values = weights([0 if weight is None else _plain(weight) for weight in found], len(found))
    elif every and np.size(_plain(answer)) == every:
        values = weights(answer, every)[list(choices)]
    else:
        values = weights(answer, len(choices))
    if not np.isfinite(values).all():
        raise InputError("The prior gave NaN or infinity.")
    if (values < 0).any():
        raise InputError("The prior gave a weight below 0. If those are logits, apply a softmax.")
    total = values.sum()
    return values / total if total else np.full(len(values), 1 / len(values))
