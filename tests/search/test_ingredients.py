"""Each ingredient on a case worked by hand. The heuristic is zero unless one is named."""

import math

import pytest
from pytest import approx

import envs
import thts
from tests.oracles.maps import TablePrior, at, chain, map_task

PLAIN = {"algorithm": "uct-star", "initialise": False, "heuristic": "zero", "seed": 0}
ARMS = map_task(a=("start", 1, "goal"), b=("start", 2, "goal"), c=("start", 4, "goal"))
COIN = map_task(toss=("start", 1, {"goal": 0.75, "pit": 0.25}))
FORK = map_task(go=("start", 1, "fork"), cheap=("fork", 2, "goal"), dear=("fork", 10, "goal"))
SIMULATING = {"backup": "monte-carlo", "trial_length": 10}


def planner_for(task, **settings):
    return thts.Planner(task, **PLAIN | settings)


def decide(task, trials, **settings):
    return planner_for(task, **settings).decide(task.initial_state, trials=trials)


def visits(decision):
    return [option.visits for option in decision.options]


def q(decision):
    return [option.q for option in decision.options]


def bandit(pulls, exploration, bonus=(0, 0, 0)):
    """The published formula on ARMS. The first trial only expands the root, which is a visit."""
    counts = [1, 1, 1]
    while sum(counts) < pulls:
        merits = [
            exploration * math.sqrt(math.log(sum(counts) + 1) / n) + extra / n - cost
            for n, extra, cost in zip(counts, bonus, (1, 2, 4), strict=True)
        ]
        counts[merits.index(max(merits))] += 1
    return counts


def test_ucb1_tries_every_action_before_any_twice():
    assert visits(decide(ARMS, 4)) == [1, 1, 1]


@pytest.mark.parametrize("exploration", [0, 2**0.5, 10])
def test_ucb1_follows_its_formula(exploration):
    assert visits(decide(ARMS, 61, exploration=exploration)) == bandit(60, exploration)


@pytest.mark.parametrize("selection", ["simple-asnet", "ranked-asnet"])
def test_the_prior_adds_influence_over_visits(selection):
    prior = TablePrior(a=1, b=2, c=5)
    decision = decide(ARMS, 61, action_selection=selection, influence=80, prior=prior)
    assert visits(decision) == bandit(60, 2**0.5, bonus=(10, 20, 50))
    assert [option.prior for option in decision.options] == [1 / 8, 2 / 8, 5 / 8]


def test_only_ranked_asnet_takes_unvisited_actions_in_the_priors_order():
    def first(selection, trials):
        settings = {"action_selection": selection, "prior": TablePrior(a=2, b=1, c=5)}
        return {tuple(visits(decide(ARMS, trials, seed=s, **settings))) for s in range(20)}

    assert first("ranked-asnet", 2) == {(0, 0, 1)}
    assert first("ranked-asnet", 3) == {(1, 0, 1)}
    assert first("simple-asnet", 2) == {(1, 0, 0), (0, 1, 0), (0, 0, 1)}


def test_greedy_selection_never_explores():
    assert visits(decide(ARMS, 20, action_selection="greedy", initialise=True)) == [20, 0, 0]


def test_outcomes_are_drawn_by_probability():
    assert q(decide(COIN, 4000, backup="monte-carlo")) == approx([126], abs=12)


def test_drawing_among_unsolved_outcomes_finds_a_rare_one_and_stops():
    task = map_task(toss=("start", 1, {"goal": 0.999, "pit": 0.001}))
    decision = decide(task, 20, outcome_selection="unsolved")
    assert (q(decision), visits(decision)) == (approx([1.5]), [2])
    assert q(decide(task, 20)) == [1]


def test_initialisation_weighs_the_heuristic_by_probability():
    task = map_task(go=("start", 2, {"c0": 0.5, "goal": 0.4, "pit": 0.1}), **chain(3))
    decision = decide(task, 0, initialise=True, heuristic="h-max")
    assert q(decision) == approx([2 + 0.5 * 3 + 0.1 * 500])


def test_a_trial_takes_one_more_step_after_initialising():
    assert sum(visits(decide(ARMS, 1))) == 0
    assert sum(visits(decide(ARMS, 1, initialise=True))) == 1


def test_monte_carlo_backups_average_over_actions():
    # The trials: expand the root, expand the fork, then take each way from there once.
    assert q(decide(FORK, 4, backup="monte-carlo")) == [1 + (2 + 10) / 2]


@pytest.mark.parametrize("backup", ["min-monte-carlo", "partial-bellman"])
def test_other_backups_take_the_best_action(backup):
    assert q(decide(FORK, 4, backup=backup)) == [1 + 2]


def test_min_monte_carlo_weighs_outcomes_by_visits():
    found = {q(decide(COIN, 3, backup="min-monte-carlo", seed=seed))[0] for seed in range(60)}
    assert found == {1, 251, 501}


def test_partial_bellman_weighs_the_outcomes_seen_by_probability():
    assert {q(decide(COIN, 3, seed=seed))[0] for seed in range(60)} == {1, 126, 501}


def test_bellman_backups_solve_a_loop_at_once():
    task = map_task(toss=("start", 1, {"goal": 0.125, "start": 0.875}))
    assert q(thts.Planner(task, trials=1).decide(task.initial_state)) == approx([8])


@pytest.mark.parametrize("backup", ["monte-carlo", "min-monte-carlo", "partial-bellman"])
def test_no_value_is_above_the_penalty(backup):
    task = map_task(go=("start", 1, "c0"), **chain(1, cost=90))
    assert q(decide(task, 10, backup=backup, dead_end_penalty=20)) == [21]


def rollouts(count, task=FORK, **settings):
    """What one simulation from the root's only successor makes its Q, for each of many seeds."""
    return [q(decide(task, 2, seed=seed, **SIMULATING | settings))[0] for seed in range(count)]


@pytest.mark.parametrize(
    ("settings", "dear_share"),
    [
        ({"simulation": "random"}, 0.5),
        ({"simulation": "heuristic"}, 0),
        ({"simulation": "max-asnet"}, 1),
        ({"simulation": "stochastic-asnet"}, 0.8),
        ({"simulation": "max-asnet", "other_simulation": "heuristic", "other_share": 0.7}, 0.3),
    ],
    ids=str,
)
def test_a_simulation_chooses_actions_by_its_own_rule(settings, dear_share):
    found = rollouts(200, prior=TablePrior(cheap=1, dear=4), memory=1, **settings)
    assert set(found) <= {3, 11}
    assert found.count(11) / 200 == approx(dear_share, abs=0.1 if 0 < dear_share < 1 else 0)


def test_the_mixture_is_drawn_afresh_at_each_step():
    task = map_task(
        go=("start", 1, "one"),
        cheap=("one", 0, "two"),
        dear=("one", 10, "two"),
        low=("two", 0, "goal"),
        high=("two", 100, "goal"),
    )
    mixture = {"simulation": "max-asnet", "other_simulation": "heuristic", "other_share": 0.5}
    found = rollouts(40, task, prior=TablePrior(dear=9, high=9), **mixture)
    assert set(found) == {1, 11, 101, 111}


@pytest.mark.parametrize(("heuristic", "expected"), [("zero", 1 + 3), ("h-max", 1 + 8)])
def test_a_simulation_stops_at_the_trial_length_and_adds_the_heuristic(heuristic, expected):
    task = map_task(go=("start", 1, "c0"), **chain(8))
    found = rollouts(1, task, simulation="random", trial_length=3, heuristic=heuristic)
    assert found == [expected]


@pytest.mark.parametrize("simulation", ["random", "heuristic", "max-asnet", "stochastic-asnet"])
def test_a_simulation_into_a_dead_end_is_worth_the_penalty(simulation):
    task = map_task(go=("start", 1, "c0"), **chain(3, end="pit"))
    assert rollouts(1, task, simulation=simulation, prior=TablePrior()) == [501]


def test_recommendations_differ_where_the_prior_draws_the_visits():
    settings = {"action_selection": "simple-asnet", "influence": 1000, "prior": TablePrior(b=99)}
    assert decide(ARMS, 30, recommendation="lowest-q", **settings).action.name == "a"
    assert decide(ARMS, 30, recommendation="most-visited", **settings).action.name == "b"


def test_lowest_q_ignores_actions_that_have_none():
    decision = decide(ARMS, 2, action_selection="ranked-asnet", prior=TablePrior(c=9))
    assert decision.action.name == "c"


def test_the_policy_preset_is_the_prior_alone():
    decision = thts.Planner(ARMS, algorithm="policy", prior=TablePrior(c=9)).decide(
        ARMS.initial_state
    )
    assert (decision.action.name, decision.trials) == ("c", 0)


def test_safest_keeps_a_sure_way_until_a_cheaper_one_is_proved():
    task = map_task(sure=("start", 50, "goal"), maybe=("start", 1, "c0"), **chain(30))
    planner = thts.Planner(task, heuristic="zero", dive_share=0, seed=0)
    first = planner.decide(task.initial_state, trials=1)
    assert first.action == first.held_action == task.action("sure")
    assert first.q_values[task.action("maybe")] < 50
    assert planner.decide(task.initial_state, trials=100).action.name == "maybe"


@pytest.mark.parametrize(("merge", "expansions"), [(False, 1 + 2 * 3), (True, 1 + 3)])
def test_merging_expands_a_state_once_however_it_is_reached(merge, expansions):
    task = map_task(left=("start", 1, "c0"), right=("start", 1, "c0"), **chain(3))
    planner = planner_for(task, merge=merge)
    assert q(planner.decide(task.initial_state, trials=100)) == [4, 4]
    assert planner.counts["expansions"] == expansions


@pytest.mark.parametrize(("settings", "depth"), [({}, 0), ({"grow": True, "trial_length": 4}, 4)])
def test_growing_adds_nodes_up_to_the_trial_length(settings, depth):
    task = map_task(go=("start", 1, "c0"), **chain(9))
    assert q(decide(task, 1, **settings)) == [depth]


@pytest.mark.parametrize("settings", [{}, {"initialise": True}, {"merge": True}], ids=str)
def test_the_search_below_the_state_reached_is_kept(settings):
    planner = planner_for(FORK, **settings)
    planner.decide(FORK.initial_state, trials=50)
    decision = planner.decide(at(FORK, "fork"), trials=0)
    assert q(decision) == [2, 10]
    assert sum(visits(decision)) >= 48


def test_a_tree_that_forgets_searches_the_same_tree_with_fewer_evaluations():
    task, found = envs.load("tireworld:4"), {}
    for forgetting in ("never", "always"):
        planner = thts.Planner(
            task, algorithm="uct-star", trials=2000, seed=0, forgetting=forgetting
        )
        found[forgetting] = thts.play(planner, seed=1)[:3], planner.counts
    assert found["always"][0] == found["never"][0]
    assert found["always"][1]["expansions"] == found["never"][1]["expansions"]
    assert found["always"][1]["evaluations"] < found["never"][1]["evaluations"] / 10
