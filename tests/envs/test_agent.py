"""The agent plans well by tables and on copies, and disturbs nothing."""

import threading
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils import EzPickle

import envs
import thts


def episode(env, agent, seed=0, limit=200):
    (observation, info), rewards = env.reset(seed=seed), []
    for _ in range(limit):
        observation, reward, terminated, truncated, info = env.step(agent.act(observation, info))
        rewards.append(reward)
        if terminated or truncated:
            break
    return rewards


class Corridor(gymnasium.Env):
    """Every cell looks the same. Leaving pays 1 at once, or 5 from the third cell."""

    action_space, observation_space = spaces.Discrete(2, start=1), spaces.Discrete(1)
    cell = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 0, {}

    def step(self, action):
        self.cell += action == 1
        return 0, {0: 1, 3: 5}.get(self.cell, 0) * (action == 2), action == 2, False, {}


class Reborn(Corridor, EzPickle):
    def __init__(self):
        EzPickle.__init__(self)


class Locked(Corridor):
    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize("kind", [Corridor, Reborn])
def test_copies_keep_the_state_that_observations_hide(kind):
    env = kind()
    assert episode(env, envs.Agent(env, trials=5000, seed=0)) == [0, 0, 0, 5]


def test_only_termination_is_terminal():
    env = wrappers.TimeLimit(Corridor(), 2)
    assert episode(env, envs.Agent(env, trials=5000, seed=0)) == [0, 0]


def test_hooks_stand_in_where_copying_fails_and_wrappers_still_apply():
    env = wrappers.TransformReward(Locked(), lambda reward: -abs(reward - 1))
    with pytest.raises(thts.InputError, match=r"Locked cannot be copied.*lock.*save="):
        episode(env, envs.Agent(env))
    hooks = {"save": lambda e: e.cell, "restore": lambda e, cell: setattr(e, "cell", cell)}
    with pytest.raises(thts.InputError, match="reseed"):
        envs.Agent(env, **hooks)
    assert episode(env, envs.Agent(env, trials=99, reseed=lambda *_: None, **hooks)) == [0]


def test_wrappers_keep_their_state():
    env = wrappers.RecordEpisodeStatistics(
        wrappers.NormalizeObservation(gymnasium.make("CartPole-v1"))
    )
    rewards = episode(env, envs.Agent(env, trials=40, seed=0), limit=30)
    assert (sum(rewards), env.episode_lengths, round(env.env.obs_rms.count)) == (30, 30, 31)


def test_a_table_gives_the_optimum():
    env = gymnasium.make("CliffWalking-v1")
    agent = envs.Agent(env, trials=10, seed=0)
    assert (sum(episode(env, agent)), agent.decision.optimal) == (-13, True)


class Tabled(gymnasium.Env):
    """Its table says that action 0 pays, and its step says that action 1 does."""

    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.s, self.P = 0, {0: {0: [(1, 0, 1, True)], 1: [(1, 0, 0, True)]}}
        return 0, {}

    def step(self, action):
        return 0, action, True, False, {}


def test_a_table_that_the_step_contradicts_is_dropped():
    env = Tabled()
    assert episode(env, envs.Agent(env, trials=20, seed=0)) == [1]


def test_merging_learns_a_slippery_lake_from_samples():
    env = wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), float)
    agent = envs.Agent(env, merge=True, trials=3000, seed=0)
    env.reset(seed=0)
    for _ in range(4):
        agent.act(0)
    assert agent.decision.q_values[agent.decision.action] == pytest.approx(0.54, abs=0.15)
    assert not agent.decision.optimal


def test_functions_see_wrapped_observations_and_the_prior_is_masked():
    class Masked(Corridor):
        def action_masks(self):
            return [True, self.cell > 0]

    env, seen = wrappers.TransformObservation(Masked(), lambda _: 7, None), set()

    def prior(observation):
        seen.add(observation)
        return [1, 3]

    agent = envs.Agent(env, prior=prior, value=lambda o: seen.add(o) or 0, trials=99, seed=0)
    assert episode(env, agent, limit=1) == [0]
    assert [(option.action, option.prior) for option in agent.decision.options] == [(1, 1)]
    agent.act(7)
    assert ([option.prior for option in agent.decision.options], seen) == ([0.25, 0.75], {7})


def test_our_own_environment_is_planned_by_its_task():
    env = gymnasium.make("envs:thts/PPDDL-v0", problem="cosanostra:2")
    uniform = np.ones(env.action_space.n)
    agent = envs.Agent(env, prior=lambda observation: uniform, trials=5000, seed=0)
    assert (len(episode(env, agent)), agent.decision.optimal) == (10, True)
    with pytest.raises(thts.InputError, match="episode is over"):
        agent.act(None)


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("Pendulum-v1", {}, "continuous"),
        ("CartPole-v1", {"prior": lambda observation: [1, 2, 3]}, "3 weights for 2 actions"),
        ("CartPole-v1", {"algorithm": "uct-star"}, "needs merge=True"),
        ("CartPole-v1", {"second": 1}, 'Did you mean "seconds"'),
    ],
)
def test_bad_input_is_told_why(name, keywords, message):
    env = gymnasium.make(name)
    with pytest.raises(thts.InputError, match=message):
        episode(env, envs.Agent(env, **keywords))


def test_acting_before_a_reset_is_refused():
    with pytest.raises(thts.InputError, match=r"env\.reset"):
        envs.Agent(gymnasium.make("CartPole-v1")).act(None)


class Wet(FrozenLakeEnv):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward - 10 * (observation == 4), *rest


class Fenced(FrozenLakeEnv):
    def action_masks(self):
        return [True, False, True, True]


@pytest.mark.parametrize("kind", [Wet, Fenced, FrozenLakeEnv])
def test_a_table_gives_way_to_an_overridden_step_and_to_masks(kind):
    env = kind(desc=["SFFF", "FHHH", "GHHH"], is_slippery=False)
    observation, _ = env.reset(seed=0)
    agent = envs.Agent(env, trials=200, seed=0)
    info = {"action_mask": [1, 0, 1, 1]} if kind is FrozenLakeEnv else {}
    assert agent.act(observation, info) != 1


@dataclass
class Reading:
    cell: int


class Untidy(Corridor):
    """Its cell is a view of an array in its class, and its data end after five steps."""

    everything = np.zeros(2, int)

    def reset(self, *, seed=None, options=None):
        self.everything[:] = 0
        self.place = self.everything[:1]
        return {"reading": Reading(0)}, {}

    def step(self, action):
        self.place += action == 1
        self.everything[1] += 1
        reward = [1, 0, 0, 5, 0, 0][self.everything[0]] * (action == 2)
        return {"reading": Reading(int(self.place[0]))}, reward, action == 2, self.place[0] == 5, {}


@pytest.mark.parametrize("merge", [False, True])
def test_views_class_state_unhashable_observations_and_the_end_of_data_are_handled(merge):
    env = Untidy()
    assert episode(env, envs.Agent(env, trials=3000, merge=merge, seed=0)) == [0, 0, 0, 5]
    assert Untidy.everything.tolist() == [3, 4]


def test_hooks_leave_the_callers_observation_alone_and_refuse_an_alias():
    class InPlace(Corridor):
        def step(self, action):
            self.seen += 1
            return self.seen, *super().step(action)[1:]

    env = InPlace()
    observation = env.seen = np.zeros(1)
    hooks = {"restore": lambda e, cell: setattr(e, "cell", cell), "reseed": lambda *_: None}
    envs.Agent(env, trials=9, save=lambda e: e.cell, **hooks).act(observation)
    assert observation == 0
    with pytest.raises(thts.InputError, match="own seen"):
        envs.Agent(env, save=lambda e: (e.cell, e.seen), **hooks).act(observation)
