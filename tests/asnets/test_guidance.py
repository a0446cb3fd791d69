"""A network inside the search, compiled and through torch with batches in flight."""

import pytest

import asnets
import envs
import thts
from tests.asnets.support import VERSION_1, play, random_prior, states_with_a_choice

PRESETS = ["auto", "simple-asnet", "ranked-asnet", "max-asnet", "stochastic-asnet", "policy"]
DEVICES = [None, "cpu"]


@pytest.fixture(scope="module")
def prior():
    return asnets.load(VERSION_1)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("algorithm", PRESETS)
def test_every_preset_wins_a_small_problem(prior, algorithm, device):
    settings = {"prior": prior, "algorithm": algorithm, "device": device, "trials": 1000}
    assert all(result.goal for result in play(envs.load("cosanostra:2"), 2, 50, **settings))


@pytest.mark.parametrize("trials", [0, 1, 70])
@pytest.mark.parametrize("algorithm", PRESETS)
def test_batches_keep_to_the_budget_and_repeat_exactly(algorithm, trials):
    task = envs.load("exploding-blocks:5")
    settings = {"prior": random_prior(task), "algorithm": algorithm, "trials": trials, "seed": 3}
    if algorithm in ("max-asnet", "stochastic-asnet"):
        settings["trial_length"] = 5
    first, second = (thts.Planner(task, device="cpu", **settings) for _ in range(2))
    for state in states_with_a_choice(task, 3):
        decision, again = first.decide(state), second.decide(state)
        assert decision.action in task.applicable(state)
        assert decision.trials <= trials
        assert (decision.action, decision.options) == (again.action, again.options)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("algorithm", ["simple-asnet", "ranked-asnet", "policy"])
def test_a_decision_reports_the_networks_probabilities(algorithm, device):
    task = envs.load("stack-blocks:4")
    prior = random_prior(task)
    planner = thts.Planner(task, prior=prior, algorithm=algorithm, device=device, trials=99, seed=0)
    for state in states_with_a_choice(task, 4):
        reported = {option.action: option.prior for option in planner.decide(state).options}
        assert reported == pytest.approx(prior.policy(task)(state), abs=1e-5)


def test_trials_in_flight_share_a_call_of_the_network(monkeypatch):
    sizes, forward = [], asnets.ASNet.forward

    def spy(module, wiring, truth, codes):
        sizes.append(codes.shape[1])
        return forward(module, wiring, truth, codes)

    monkeypatch.setattr(asnets.ASNet, "forward", spy)
    task = envs.load("stack-blocks:6")
    settings = {"algorithm": "stochastic-asnet", "trial_length": 10, "trials": 300, "seed": 0}
    planner = thts.Planner(task, prior=random_prior(task), device="cpu", **settings)
    assert planner.decide(task.initial_state).trials == 300
    assert max(sizes) > 8


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("spec", ["cosanostra:3", "tireworld:3", "exploding-blocks:4"])
def test_a_useless_network_does_not_change_the_converged_value(spec, device):
    task = envs.load(spec)
    settings = {"heuristic": "h-max", "trials": 100_000, "seed": 0, "device": device}
    decision = thts.Planner(task, prior=random_prior(task), **settings).decide(task.initial_state)
    solution = thts.solve(task)
    assert decision.optimal
    assert decision.guaranteed_goal_probability == pytest.approx(solution.goal_probability)
    assert decision.q_values[decision.action] == pytest.approx(solution.value, rel=1e-5)


@pytest.mark.parametrize("algorithm", ["auto", "ranked-asnet", "stochastic-asnet"])
def test_batches_survive_a_full_memory(algorithm):
    task = envs.load("exploding-blocks:7")
    settings = {"algorithm": algorithm, "memory": 1, "trials": 1500, "trial_length": 5, "seed": 0}
    planner = thts.Planner(task, prior=random_prior(task, layers=1), device="cpu", **settings)
    for state in states_with_a_choice(task, 3):
        assert planner.decide(state).action in task.applicable(state)


@pytest.mark.parametrize("device", DEVICES)
def test_auto_with_a_network_is_optimal_beyond_the_reach_of_search(prior, device):
    (result,) = play(envs.load("cosanostra:20"), 1, prior=prior, device=device, trials=20)
    assert (result.goal, result.cost) == (True, 64)


def test_max_asnet_wins_cosanostra_15(pizza_prior):
    settings = {"prior": pizza_prior, "algorithm": "max-asnet", "trials": 1000}
    assert all(result.goal for result in play(envs.load("cosanostra:15"), 3, 100, **settings))


def test_uct_star_loses_cosanostra_15():
    rounds = play(envs.load("cosanostra:15"), 3, 100, algorithm="uct-star", trials=1000)
    assert not any(result.goal for result in rounds)


@pytest.mark.parametrize("trials", [0, 2, 100])
def test_batches_on_a_small_budget_do_as_well_as_the_network(prior, trials):
    settings = {"prior": prior, "algorithm": "max-asnet", "device": "cpu", "trials": trials}
    results = play(envs.load("cosanostra:8"), 3, 60, **settings)
    assert [(result.goal, result.cost) for result in results] == [(True, 28)] * 3
