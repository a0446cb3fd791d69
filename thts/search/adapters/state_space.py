"""How a model's states and actions are given to the kernel, and to the user's functions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thts.model.operators import Operators


class StateSpace(ABC):
    operators: Operators
    discounted: bool
    imprecise: bool  # its actions may be
    shared_actions: int | None = None  # how many, if every state numbers them alike
    bytes_per_state = 0  # that it keeps for itself

    @abstractmethod
    def bits_of(self, state: Any) -> bytes: ...

    @abstractmethod
    def state_at(self, words: NDArray[np.int64]) -> Any: ...

    @abstractmethod
    def choices(self, state: Any) -> dict[int, Any]:
        """The applicable actions in the order that users see, by the kernel's number for each."""

    @abstractmethod
    def namer(self, state: Any) -> Callable[[int], Any]:
        """From that number to the action."""

    @abstractmethod
    def features(self, state: Any) -> NDArray[Any]:
        """What a torch module is given."""

    def note_estimate(self, value: float) -> None:
        """It may show that rewards are higher than was thought."""
        return

    def keep_only(self, words: NDArray[np.int64]) -> None:
        """The search has dropped all other states."""
        return

    def top_up(self, samples: int, has_time: Callable[[], bool]) -> bool:
        """Gathers so many samples ahead of a new graph, if they are slow. False if time ran out."""
        return True
