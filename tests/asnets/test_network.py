"""The definition, the torch module and the compiled evaluator give the same outputs."""

from dataclasses import replace

import numpy as np
import pytest

import envs
import thts
from tests.asnets import oracle
from tests.asnets.support import ODDITIES, assert_same_policy, random_prior, states_with_a_choice

BUNDLED = ["cosanostra:3", "cosanostra-one-way:2", "tireworld:2", "exploding-blocks:4"]
BUNDLED += ["stack-blocks:3"]
PUBLIC = {
    "search-and-rescue": "ippc2008/search-and-rescue/[dp][o0][m1]*",
    "schedule": "ippc2008/schedule/p01-*",
    "blocksworld": "ippc2008/blocksworld/[dp][o0][m1]*",
    "rectangle-tireworld": "ippc2008/rectangle-tireworld/[dp][o0][m1]*",
    "sysadmin": "ippc2008/sysAdmin-SLP/[dp][o0][m1]*",
    "zenotravel": "ippc2008/zenotravel/[dp][o0][m1]*",
    "climber": "little-thiebaux/climber.pddl",
}
SHAPES = [(features, layers) for features in ("relaxed-plan", "lm-cut") for layers in (1, 2, 3)]

NO_SLOTS = """
(define (domain idle) (:predicates (done))
  (:action wait :effect (and)) (:action rest :effect (and)))
(define (problem never) (:domain idle) (:init) (:goal (done)))
"""


def assert_all_three_agree(prior, task):
    compiled, in_torch = prior.policy(task), replace(prior, device="cpu").policy(task)
    states = states_with_a_choice(task, 10)
    assert_same_policy(compiled, in_torch, states)
    probabilities, risk = oracle.outputs(prior, task, states[0])
    assert in_torch(states[0]) == pytest.approx(probabilities, abs=1e-5)
    for network in (prior, replace(prior, device="cpu")):
        chance = network.goal_probability(task)(states[0])
        assert chance == pytest.approx(np.exp(-risk) if risk else 0, abs=1e-5)


@pytest.mark.parametrize(("features", "layers"), SHAPES)
@pytest.mark.parametrize("spec", BUNDLED)
def test_evaluators_agree_on_bundled_domains(spec, features, layers):
    task = envs.load(spec)
    assert_all_three_agree(random_prior(task, features, layers), task)


@pytest.mark.parametrize(("features", "layers"), SHAPES[::2])
@pytest.mark.parametrize("name", PUBLIC)
def test_evaluators_agree_on_public_domains(benchmarks, name, features, layers):
    task = thts.load(*benchmarks.glob(PUBLIC[name]), unit_costs=True)
    assert_all_three_agree(random_prior(task, features, layers), task)


@pytest.mark.parametrize(("features", "layers"), SHAPES)
@pytest.mark.parametrize("text", [ODDITIES, NO_SLOTS], ids=["oddities", "no slots"])
def test_evaluators_agree_on_unusual_schemas(text, features, layers):
    task = thts.loads(text)
    assert_all_three_agree(random_prior(task, features, layers), task)


def test_evaluators_agree_on_trained_weights(pizza_prior, tire_prior):
    assert_all_three_agree(pizza_prior, envs.load("cosanostra:25"))
    assert_all_three_agree(tire_prior, envs.load("tireworld:5"))


def test_every_weight_array_moves_the_probabilities():
    task = envs.load("exploding-blocks:4")
    prior, states = random_prior(task), states_with_a_choice(task, 10)

    def outputs(weights):
        policy = replace(prior, weights=prior.weights | weights).policy(task)
        return np.concatenate([list(policy(state).values()) for state in states])

    for name, array in prior.weights.items():
        if array.size:
            assert abs(outputs({name: -array}) - outputs({})).max() > 1e-4, name


def test_a_batch_gives_each_state_its_own_probabilities():
    task = envs.load("exploding-blocks:8")
    prior, states = random_prior(task), states_with_a_choice(task, 20)
    words = np.array([np.frombuffer(state.bits, np.int64) for state in states])
    policy = prior.policy(task)
    for state, row in zip(states, prior.bind(task, "cpu").evaluate(words)[0], strict=True):
        expected = np.zeros(len(row))
        for action, probability in policy(state).items():
            expected[action.index] = probability
        assert row == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("device", [None, "cpu"])
def test_goals_and_stuck_states_have_no_probabilities(device):
    task = envs.load("tireworld:1")
    policy = replace(random_prior(task), device=device).policy(task)
    assert policy(task.state(["(vehicle-at l-1-3)", "(not-flattire)"])) == {}
    assert policy(task.state(["(vehicle-at l-1-2)"])) == {}


@pytest.mark.parametrize("device", [None, "cpu"])
def test_large_logits_still_give_a_distribution(device):
    task = envs.load("stack-blocks:4")
    prior = random_prior(task)
    weights = {name: array * 100 for name, array in prior.weights.items()}
    policy = replace(prior, weights=weights, device=device).policy(task)
    for state in states_with_a_choice(task, 5):
        assert sum(policy(state).values()) == pytest.approx(1, abs=1e-5)
