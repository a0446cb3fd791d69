import copy
import gc
import math
import pickle
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import envs
import thts
from thts.heuristics.options import HeuristicOptions

ID = "envs:thts/PPDDL-v0"
GARDEN = """
(define (domain garden) (:predicates (ripe) (sunny) (sold))
  (:action grow :effect (and (decrease (reward) 2) (probabilistic 0.5 (ripe))))
  (:action sell :precondition (ripe) :effect (and (sold) (increase (reward) 3))))
(define (problem year) (:domain garden) (:init (probabilistic 0.25 (sunny)))
  (:goal (sold)) (:goal-reward 10))
"""


def make(problem, **keywords):
    return gymnasium.make(ID, problem=problem, **keywords)


def choose(masks, rng):
    return (masks + rng.random(masks.shape)).argmax(-1)


def history(env, steps=60):
    rng, seen = np.random.default_rng(0), []
    for _ in range(steps):
        observation, reward, ended, _, _ = env.step(choose(env.unwrapped.action_masks(), rng))
        seen.append((observation.tolist(), reward))
        if ended:
            env.reset()
    return seen


@pytest.mark.parametrize("problem", [*(f"{name}:3" for name in envs.NAMES), "garden", "bare"])
def test_the_checker_has_no_warning(problem):
    bare = "(define (domain d) (:predicates (p))) (define (problem q) (:domain d) (:goal (p)))"
    texts = {"garden": GARDEN, "bare": bare}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        env = make(thts.loads(texts[problem]) if problem in texts else problem).unwrapped
        check_env(env)
    assert isinstance(env, envs.PPDDLEnv)


@pytest.mark.parametrize("problem", ["exploding-blocks:7", "cosanostra:3", "tireworld:2"])
def test_vector_steps_agree_with_the_task_and_with_h_max(problem):
    env, rng = gymnasium.make_vec(ID, 70, problem=problem), np.random.default_rng(0)
    task, single = env.task, make(env.task).unwrapped
    _, info = env.reset(seed=0)
    ended, dead_ends = np.zeros(70, bool), 0
    for _ in range(16):
        before, actions = env.states, choose(info["action_mask"], rng)
        observations, rewards, terminated, _, info = env.step(actions)
        distances = thts.estimate(task, env.states, "h-max")
        for n, state in enumerate(env.states):
            if ended[n]:
                assert (state, rewards[n]) == (task.initial_state, 0)
            else:
                outcomes = task.successors(before[n], task.action_at(int(actions[n])))
                assert state in [outcome.state for outcome in outcomes]
                assert rewards[n] <= -101 if info["dead_end"][n] else rewards[n] == -1
            applicable = [action.index for action in task.applicable(state)]
            assert np.flatnonzero(info["action_mask"][n]).tolist() == applicable
            assert info["dead_end"][n] == (distances[n] == math.inf)
            assert terminated[n] == (info["dead_end"][n] or task.is_goal(state))
            assert (observations[n] == single.observation_of(state)).all()
        ended, dead_ends = terminated, dead_ends + terminated.sum()
    assert dead_ends


def test_dead_ends_are_proved_from_factored_rules_too(benchmarks):
    folder = benchmarks / "ippc2008/rectangle-tireworld"
    task = thts.load(folder / "domain.pddl", *folder.glob("p03*"), unit_costs=True)
    assert HeuristicOptions(task).tables.split.needs_any.any()
    test_vector_steps_agree_with_the_task_and_with_h_max(task)


def test_an_observation_lists_the_fluent_atoms():
    env = make("exploding-blocks:7").unwrapped
    observation, info = env.reset(seed=0)
    fluent = env.task.grounding.atoms.fluent
    true = [str(fluent[number]) for number in np.flatnonzero(observation)]
    assert true == env.task.atoms(env.state, static=False)
    assert info["action_mask"][env.action_space.sample(info["action_mask"])]
    assert env.action_masks().tolist() == info["action_mask"].tolist()


def test_starts_and_outcomes_have_their_probabilities_and_episodes_are_independent():
    env = gymnasium.make_vec(ID, 4000, problem=thts.loads(GARDEN))
    env.reset(seed=0)
    observations, *_ = env.step(np.zeros(4000, int))
    counts = Counter((ripe, sunny) for ripe, _, sunny in observations.tolist())
    expected = {(0, 0): 1500, (1, 0): 1500, (0, 1): 500, (1, 1): 500}
    assert counts == pytest.approx(expected, abs=110)


def test_all_randomness_comes_from_np_random():
    env = make("slippery-blocks:4")
    env.reset(seed=1)
    twin, other = copy.deepcopy(env), copy.deepcopy(env)
    for each, seed in ((env, 5), (twin, 5), (other, 6)):
        each.unwrapped.np_random = np.random.default_rng(seed)
    assert history(env) == history(twin) != history(other)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alone_from_the_same_place_without_grounding(clone, monkeypatch):
    env = make(envs.load("slippery-blocks:4"))
    env.reset(seed=0)
    history(env, 5)
    monkeypatch.setattr("thts.model.task.Grounding", None)
    assert env.spec.id == "thts/PPDDL-v0"  # the wrapper now holds a copy of the spec
    twin = clone(env)
    assert twin.unwrapped.task is env.unwrapped.task
    assert history(twin) == history(env)


def test_a_pickle_outlives_its_environment():
    env = make("slippery-blocks:4")
    env.reset(seed=0)
    pickled, expected = pickle.dumps(env), history(env)
    del env
    gc.collect()
    assert history(pickle.loads(pickled)) == expected


def test_a_reward_problem_pays_its_rewards_and_the_goal_reward_once():
    env = make(thts.loads(GARDEN))
    env.reset(options={"state": env.unwrapped.task.state(["(ripe)"])})
    results = [env.step(action)[1:3] for action in ("(grow)", "(sell)", "(sell)")]
    assert results == [(-2, False), (13, True), (0, True)]


def test_an_inapplicable_action_changes_nothing_and_costs_the_dearest_step():
    env = make(thts.loads(GARDEN))
    before, _ = env.reset(seed=0)
    after, reward, terminated, _, info = env.step("(sell)")
    assert (after.tolist(), reward, terminated) == (before.tolist(), -2, False)
    assert info["inapplicable"]


@pytest.mark.parametrize(("size", "keywords"), [(2, {}), (300, {}), (2, {"dead_end_penalty": 20})])
def test_a_dead_end_is_charged_once_and_is_worse_than_the_way_to_the_goal(size, keywords):
    env = make(f"cosanostra:{size}", **keywords)
    env.reset(options={"state": env.unwrapped.task.state(["(deliverator-at b0)"])})
    _, reward, terminated, _, info = env.step("(pay-operator b0)")
    assert terminated and info["dead_end"] and not info["is_success"]
    assert reward == -20 if keywords else reward <= -max(100, 3 * size + 4)
    assert env.step(0)[1:3] == (0, True)


@pytest.mark.parametrize(
    ("problem", "keywords", "limit"),
    [
        ("cosanostra:1", {}, 10_000),
        (GARDEN, {}, 1000),
        ("cosanostra:1", {"step_limit": 3}, 3),
        ("cosanostra:1", {"max_episode_steps": 4}, 4),
    ],
    ids=["goal", "reward", "step_limit", "max_episode_steps"],
)
def test_the_step_limit_truncates_and_does_not_terminate(problem, keywords, limit):
    problem = thts.loads(problem) if problem == GARDEN else problem
    single, many = make(problem, **keywords), gymnasium.make_vec(ID, 1, problem=problem, **keywords)
    _, info = single.reset(seed=0)
    many.reset(seed=0)
    idle = info["action_mask"].argmin()
    expected = [(False, False)] * (limit - 1) + [(False, True)]
    assert [single.step(idle)[2:4] for _ in range(limit)] == expected
    assert [many.step([idle])[2:4] for _ in range(limit + 1)] == [*expected, (False, False)]


def test_gymnasiums_vector_wrappers_can_read_the_infos():
    env = gymnasium.wrappers.vector.DictInfoToList(gymnasium.make_vec(ID, 2, problem="tireworld:1"))
    assert [info["action_mask"].sum() for info in env.reset(seed=0)[1]] == [2, 2]


def test_files_and_loading_keywords(tmp_path):
    domain, problems = tmp_path / "domain.pddl", tmp_path / "problems.pddl"
    domain.write_text(envs.domain_text("tireworld"))
    problems.write_text(envs.problem_text("tireworld", 1) + envs.problem_text("tireworld", 2))
    task = make([problems, domain], name="tireworld-2", unit_costs=True).unwrapped.task
    assert (task.name, task.unit_costs) == ("tireworld-2", True)
    assert make("stack-blocks:3", problem_seed=4).unwrapped.task.name == "stack-blocks-3-seed-4"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"problem": None}, "Give problem="),
        ({"problem": "tireworld:1-2"}, "is a range"),
        ({"problem": "missing.pddl"}, "No such file"),
        ({"problem": "x" * 300 + ":1"}, "Unknown"),
        ({"problem": envs.load("tireworld:1"), "unit_costs": True}, "already loaded"),
        ({"problem": thts.loads(GARDEN), "dead_end_penalty": 5}, "reward problem"),
        ({"size_limit": 1}, "Raise the limit"),
        ({"step_limit": 0}, "step_limit must"),
        ({"dead_end_penalty": math.nan}, "dead_end_penalty must"),
        ({"steplimit": 5}, 'Did you mean "step_limit"'),
        ({"render_mode": "svg"}, "Unknown render mode"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(thts.InputError, match=message):
        envs.PPDDLEnv(**{"problem": "tireworld:1"} | keywords)


@pytest.mark.parametrize("action", [-1, 99, 0.5, None, [0, 1]])
def test_what_is_not_an_action_is_refused(action):
    single, many = envs.PPDDLEnv("tireworld:1"), envs.PPDDLVectorEnv("tireworld:1")
    for env, good, bad in ((single, 0, action), (many, [0], [action])):
        with pytest.raises(thts.InputError, match="Call reset"):
            env.step(good)
        env.reset()
        with pytest.raises(thts.InputError, match="whole number"):
            env.step(bad)
