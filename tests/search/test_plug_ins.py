"""A user's own priors, heuristics, critics, simulation functions and rules."""

import math

import numba
import numpy as np
import pytest
import torch
from pytest import approx

import envs
import thts
from tests.oracles.maps import map_task
from tests.search.test_models import GAMBLE, Listed, Sampled
from tests.search.test_rewards import orchard

FORK = map_task(left=("start", 5, "goal"), right=("start", 1, "side"), on=("side", 1, "goal"))


def priors(task, prior, **settings):
    planner = thts.Planner(task, prior=prior, algorithm="policy", **settings)
    return {str(o.action): o.prior for o in planner.decide(task.initial_state).options}


@pytest.mark.parametrize(
    "prior",
    [
        lambda state: [1, 3],
        lambda state: {"(left)": 1, "(right)": 3, "(on)": 50},
        lambda state: dict(zip(FORK.applicable(state), [0.25, 0.75], strict=True)),
        lambda state: np.array([1, 50, 3]),  # every action, in order of name
        thts.batched(lambda states: torch.tensor([[1.0, 3.0]] * len(states))),
    ],
)
def test_a_prior_is_masked_and_renormalised_whatever_its_form(prior):
    assert priors(FORK, prior) == approx({"(left)": 0.25, "(right)": 0.75})


def test_a_torch_module_is_given_the_atoms_truth_values():
    module = torch.nn.Sequential(torch.nn.Linear(FORK.operators.atom_count, 3), torch.nn.Softmax(1))
    bits = [
        atom in FORK.atoms(FORK.initial_state) for atom in map(str, FORK.grounding.atoms.fluent)
    ]
    left, _, right = module(torch.tensor([bits]).float())[0].tolist()
    assert priors(FORK, module)["(left)"] == approx(left / (left + right))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([1, 2, 3, 4], "4 weights for 2 actions"),
        ([1, math.nan], "NaN"),
        ([1, -2], "softmax"),
        ("left", "a weight for each action"),
        ({"(up)": 1}, "no applicable action"),
    ],
)
def test_a_bad_prior_is_told_why(answer, message):
    with pytest.raises(thts.InputError, match=message):
        priors(FORK, lambda state: answer)


def test_a_function_guides_auto_where_search_alone_fails():
    task = envs.load("cosanostra:25")

    def pay_on_the_way_out(state):
        atoms, actions = set(task.atoms(state, static=False)), task.applicable(state)
        out = "(pizza-at home)" not in atoms
        order = ["shop", *(f"b{i}" for i in range(25)), "home"]

        def merit(action):
            here = action.arguments[0]
            if action.name.startswith("leave"):
                return (order.index(action.arguments[1]) > order.index(here)) == out
            due = {"pay-operator": f"(open {here})" not in atoms, "load-pizza": here == "shop"}
            return 100 * due.get(action.name, here == "home")

        return list(map(merit, actions))

    result = thts.play(thts.Planner(task, prior=pay_on_the_way_out, trials=50, seed=0), seed=0)
    assert (result.goal, result.cost) == (True, 79)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(("side", "action"), [(0, "right"), (9, "left"), (math.inf, "left")])
def test_a_heuristic_values_the_tips(size, side, action):
    heuristic = thts.batched(lambda states: [side] * len(states), size)
    decision = thts.Planner(FORK, heuristic=heuristic, trials=0).decide(FORK.initial_state)
    assert decision.action.name == action


def test_a_critic_values_the_tips_in_units_of_reward():
    task = orchard()
    planner = thts.Planner(task, value=lambda s: 200.0 * ("(green)" in task.atoms(s)), trials=0)
    q = {a.name: q for a, q in planner.decide(task.initial_state).q_values.items()}
    assert (q["ripen"], q["sell"]) == approx((198, 0.99 * 198))  # selling changes nothing
    planner = thts.Planner(Listed(GAMBLE), value=lambda s: np.array([7.0]), trials=0)
    assert planner.decide("start").q_values == approx({"settle": 1, "dare": 0.99 * 7 - 1})


def test_a_simulation_function_plays_on_from_the_tips():
    def trial_values(task, state, simulation):
        settings = {"algorithm": "uct", "trials": 1, "seed": 0, "simulation": simulation}
        return set(thts.Planner(task, **settings).decide(state).q_values.values())

    slow = trial_values(FORK, FORK.initial_state, lambda state: "(left)")
    quick = trial_values(FORK, FORK.initial_state, lambda state: FORK.applicable(state)[-1])
    assert (slow, quick) == ({5}, {2})
    (value,) = trial_values(Sampled(GAMBLE), "start", {"start": "dare", "middle": "flee"}.get)
    assert value == approx(-1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heuristic": lambda state: -1}, "0 or more"),
        ({"heuristic": lambda state: math.nan}, "a number for each state"),
        ({"heuristic": thts.batched(lambda states: [])}, "gave 0"),
        ({"heuristic": "custom"}, "the function itself"),
        ({"value": lambda state: 0}, "goal problem"),
        ({"simulation": lambda state: "(left)"}, "tree algorithm"),
        ({"simulation": lambda state: "(up)", "algorithm": "uct"}, "not an action"),
        ({"action_selection": lambda q: 0, "algorithm": "uct"}, r"\(q, visits, prior\)"),
        ({"action_selection": lambda q, n, p: 7, "algorithm": "uct"}, "no position in q"),
        ({"backup": lambda q, n, p: np.nan, "algorithm": "uct"}, "no finite value"),
    ],
)
def test_a_bad_plug_in_is_told_why(settings, message):
    with pytest.raises(thts.InputError, match=message):
        thts.Planner(FORK, trials=9, **settings).decide(FORK.initial_state)


def test_puct_spreads_visits_by_the_prior_where_values_are_equal():
    moves = {"start": {name: [(1, "start", 0)] for name in "abc"}}
    settings = {"prior": lambda state: [1, 3, 6], "trials": 1001, "trial_length": 1, "seed": 0}
    planner = thts.Planner(Sampled(moves), algorithm="uct", action_selection="puct", **settings)
    assert planner.decide("start").visits == approx({"a": 100, "b": 300, "c": 600}, abs=2)


@numba.njit
def least_visited(q, visits, prior):
    return np.argmin(visits)


def best_tried(q, visits, prior):
    return q[visits > 0].max()


def test_a_jitted_selection_rule_and_backup_replace_ours():
    settings = {"algorithm": "uct", "trials": 4001, "seed": 0, "action_selection": least_visited}
    means = thts.Planner(Sampled(GAMBLE), **settings).decide("start")
    assert means.visits == {"settle": 2000, "dare": 2000}
    assert means.q_values["dare"] == approx(0.99 * 1.5 - 1, abs=0.25)
    maxima = thts.Planner(Sampled(GAMBLE), backup=best_tried, **settings).decide("start")
    assert maxima.q_values["dare"] == approx(0.99 * 3 - 1, abs=0.5)
    costs = thts.Planner(FORK, backup=best_tried, **settings).decide(FORK.initial_state).q_values
    assert sorted(costs.values()) == approx([2, 5])


@pytest.mark.parametrize("first", [torch.nn.Linear(1, 2), torch.nn.Embedding(3, 2)])
def test_a_torch_module_takes_whole_numbers_as_states(first):
    model = Listed({1: {"a": [(1, 2, 0)], "b": [(1, 2, 0)]}})
    module = torch.nn.Sequential(first, torch.nn.Softmax(1))
    given = torch.tensor([1]) if isinstance(first, torch.nn.Embedding) else torch.tensor([[1.0]])
    options = thts.Planner(model, prior=module, algorithm="policy").decide(1).options
    assert [option.prior for option in options] == approx(module(given)[0].tolist())
