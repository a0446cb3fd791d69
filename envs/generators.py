"""The random generators that an environment may draw from, so that planning uses none of them."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np


class StandIns:
    """One generator of each kind, all the agent's own."""

    def __init__(self, seed: int | None) -> None:
        self._seeds = random.Random(None if seed is None else f"agent {seed}")
        self._by_kind: dict[type, Any] = {
            np.random.Generator: np.random.default_rng(self.new_seed()),
            np.random.RandomState: np.random.RandomState(self.new_seed()),
            np.random.BitGenerator: np.random.PCG64(self.new_seed()),
            np.random.SeedSequence: np.random.SeedSequence(self.new_seed()),
            random.Random: random.Random(self.new_seed()),
        }

    def new_seed(self) -> int:
        return self._seeds.getrandbits(31)

    def replacing(self, candidate: object) -> Any:
        """None if it is no generator."""
        kinds = self._kinds()
        if not issubclass(type(candidate), kinds):
            return None
        return next(self._by_kind[kind] for kind in kinds if issubclass(type(candidate), kind))

    def shared_by(self, objects: Iterable[object]) -> list[Any]:
        """The generators in these objects' classes and modules, which no copy takes along."""
        classes = {cls for each in objects for cls in type(each).__mro__}
        homes = [*classes, *{sys.modules.get(cls.__module__, cls) for cls in classes}]
        kinds = self._kinds()
        return [v for home in homes for v in vars(home).values() if issubclass(type(v), kinds)]

    def _kinds(self) -> tuple[type, ...]:
        torch = sys.modules.get("torch")  # whoever has such a generator has imported it
        if torch and torch.Generator not in self._by_kind:
            self._by_kind[torch.Generator] = torch.Generator().manual_seed(self.new_seed())
        return tuple(self._by_kind)

    @contextmanager
    def diverted(self, generators: Iterable[Any]) -> Iterator[None]:
        """These and the global generators give other numbers for a while, and then go on."""
        torch = sys.modules.get("torch")
        every = [random, np.random, *generators, *([torch.default_generator] if torch else [])]
        with ExitStack() as stack:
            for generator in every:
                self._divert(generator, stack)
            yield

    def _divert(self, generator: Any, stack: ExitStack) -> None:
        bits = getattr(generator, "bit_generator", generator)
        if isinstance(generator, random.SystemRandom | np.random.SeedSequence):
            return  # there is no state to set
        if generator is np.random or isinstance(generator, np.random.RandomState):
            stack.callback(generator.set_state, generator.get_state(legacy=False))
            generator.seed(self.new_seed())
        elif isinstance(bits, np.random.BitGenerator):
            stack.callback(setattr, bits, "state", bits.state)
            bits.state = type(bits)(self.new_seed()).state
        elif hasattr(generator, "manual_seed"):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(self.new_seed())
        else:
            stack.callback(generator.setstate, generator.getstate())
            generator.seed(self.new_seed())
