"""The agent neither sees nor changes the real episode's luck."""

import random

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers

import envs
from tests.envs.test_agent import episode

MODULE_GENERATOR = np.random.default_rng(0)


class Guessing(gymnasium.Env):
    """Guess the next coin, drawn by `draw(env)`. Nobody can win much over half of the time."""

    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(1)

    def __init__(self, make_draw):
        self._make_draw = make_draw

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.draw, self.coins = self._make_draw(self), []
        return 0, {}

    def step(self, action):
        self.coins.append(int(self.draw(self) < 0.5))
        return 0, float(action == self.coins[-1]), False, False, {}


def attribute(generator, draw):
    def make(env):
        env.parts = {"dice": [generator()]}
        return lambda env: draw(env.parts["dice"][0])

    return make


def shared(seed, draw):
    def make(env):
        seed()
        return lambda env: draw()

    return make


def in_a_closure(env):
    generator = random.Random(0)
    return lambda env: generator.random()


def reseed_module_generator():
    MODULE_GENERATOR.bit_generator.state = np.random.PCG64(0).state


SOURCES = {
    "np_random": lambda env: lambda env: env.np_random.random(),
    "Generator": attribute(lambda: np.random.default_rng(0), lambda g: g.random()),
    "RandomState": attribute(lambda: np.random.RandomState(0), lambda g: g.rand()),
    "Random": attribute(lambda: random.Random(0), lambda g: g.random()),
    "a bound method": attribute(lambda: np.random.default_rng(0).random, lambda f: f()),
    "SeedSequence": attribute(
        lambda: np.random.SeedSequence(0), lambda s: np.random.default_rng(s.spawn(1)[0]).random()
    ),
    "a space": attribute(lambda: spaces.Discrete(2, seed=0), lambda space: space.sample()),
    "torch.Generator": attribute(
        lambda: torch.Generator().manual_seed(0), lambda g: torch.rand(1, generator=g)
    ),
    "a closure": in_a_closure,
    "random": shared(lambda: random.seed(0), random.random),
    "numpy.random": shared(lambda: np.random.seed(0), lambda: np.random.rand()),
    "numpy.random.rand, kept": shared(lambda: np.random.seed(0), np.random.rand),
    "torch": shared(lambda: torch.manual_seed(0), lambda: torch.rand(1)),
    "the module's": shared(reseed_module_generator, lambda: MODULE_GENERATOR.random()),
}
HOOKS = {
    "save": lambda env: list(env.coins),
    "restore": lambda env, coins: setattr(env, "coins", list(coins)),
    "reseed": lambda env, seed: setattr(env, "np_random", np.random.default_rng(seed)),
}


def assert_blind_and_harmless(source, **keywords):
    env = wrappers.TimeLimit(Guessing(SOURCES[source]), 60)
    env.reset(seed=0)
    for _ in range(60):
        env.step(0)
    undisturbed = env.unwrapped.coins
    rewards = episode(env, envs.Agent(env, trials=8, trial_length=1, seed=0, **keywords))
    assert env.unwrapped.coins == undisturbed
    assert sum(rewards) < 44


@pytest.mark.parametrize("source", SOURCES)
def test_it_neither_sees_nor_changes_the_real_luck(source):
    assert_blind_and_harmless(source)


@pytest.mark.parametrize("source", ["np_random", "random"])
def test_nor_does_it_through_hooks(source):
    assert_blind_and_harmless(source, **HOOKS)
