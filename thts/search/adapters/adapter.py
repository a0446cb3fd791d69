"""What `build` needs of any kind of model. `model_interface` is the kernel's side of it."""

from typing import Any, NamedTuple, Protocol

from thts.compiled.entries import PlugIn
from thts.search.adapters.state_space import StateSpace
from thts.search.adapters.user_functions import UserFunctions
from thts.search.common.meter import Meter
from thts.search.common.objective import Objective
from thts.search.model_interface import CompiledModel
from thts.search.settings import Settings


class ModelParts(NamedTuple):
    model: CompiledModel  # with the fields that depend on the kind
    objective: Objective
    heuristics: dict[int, PlugIn]  # by their numbers in `Steering`
    forgetter: PlugIn


class Adapter(Protocol):
    states: StateSpace

    def settings(self, algorithm: str, given: dict[str, Any], users: UserFunctions) -> Settings:
        """With this kind's defaults. It refuses what this kind cannot do."""

    def parts(
        self, settings: Settings, users: UserFunctions, meter: Meter, samples: int, seed: int
    ) -> ModelParts:
        """For a new search."""
