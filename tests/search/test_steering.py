"""The settings that steer a search, each on a case worked by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import thts
from tests.oracles.maps import TablePrior, at, chain, map_task
from tests.search.test_models import GAMBLE, Sampled, scaled

TWO_WAYS = map_task(
    left=("start", 1, "l0"), right=("start", 1, "r0"), **chain(3, "l"), **chain(3, "r")
)


class RiskyPrior(TablePrior):
    """It gives every state a goal probability of a half."""

    def bind(self, *arguments):
        bound = super().bind(*arguments)

        def evaluate(rows):
            return bound.evaluate(rows)[0], np.full(len(rows), math.log(2), np.float32)

        return replace(bound, evaluate=evaluate)


def first_options(task, **settings):
    return thts.Planner(task, seed=0, **settings).decide(task.initial_state, trials=0).options


@pytest.mark.parametrize("pruning", [0, 0.15, 2])
def test_pruning_marks_an_action_down_by_a_power_of_its_prior(pruning):
    options = first_options(TWO_WAYS, prior=TablePrior(left=4), pruning=pruning)
    assert [option.goal_probability for option in options] == approx([1, 0.25**pruning], 1e-4)


@pytest.mark.parametrize(("prior_values", "chance"), [(True, 0.5), (False, 1)])
def test_prior_values_set_the_goal_probability_of_leaves(prior_values, chance):
    options = first_options(TWO_WAYS, prior=RiskyPrior(), prior_values=prior_values)
    assert [option.goal_probability for option in options] == approx([chance] * 2)


def test_neither_changes_what_the_search_converges_to():
    task = map_task(near=("start", 1, "goal"), far=("start", 1, "c0"), **chain(3))
    planner = thts.Planner(task, prior=RiskyPrior(far=99), pruning=2, trust="full", trials=100)
    decision = planner.decide(task.initial_state)
    assert (decision.action.name, decision.optimal) == ("near", True)


@pytest.mark.parametrize(("retries", "q"), [(True, 1 + 4), (False, 1 + 1)])
def test_retries_charge_the_heuristic_for_attempts_that_change_nothing(retries, q):
    task = thts.loads(
        """(define (domain d) (:predicates (ready) (done))
          (:action prepare :precondition (not (ready)) :effect (ready))
          (:action try :precondition (ready) :effect (probabilistic 0.25 (done))))
        (define (problem p) (:domain d) (:init) (:goal (done)))"""
    )
    assert [option.q for option in first_options(task, retries=retries)] == approx([q], 1e-4)


@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_the_nominal_share_is_how_often_a_trial_goes_where_nature_would_not(share):
    task = map_task(
        go=("start", 1, {"near": "(0 1)", "far": "(0 1)"}),
        finish=("near", 1, "goal"),
        trudge=("far", 9, "goal"),
    )
    planner = thts.Planner(task, algorithm="uct-star", nominal_share=share, seed=0)
    planner.decide(task.initial_state, trials=4000)
    (option,) = planner.decide(at(task, "near"), trials=0).options
    assert option.visits / 4000 == approx(share / 2, abs=0.025)


@pytest.mark.parametrize("is_scaled", [True, False])
def test_scaled_exploration_makes_visits_independent_of_the_unit_of_reward(is_scaled):
    def visits(factor):
        model = Sampled(scaled(GAMBLE, factor))
        planner = thts.Planner(model, scale_exploration=is_scaled, trials=300, seed=0)
        return planner.decide("start").visits

    assert (visits(1) == visits(1024)) == is_scaled


@pytest.mark.parametrize("algorithm", ["uct-star", "dp-uct"])
def test_a_tree_keeps_its_heuristic_under_a_files_goal_reward(benchmarks, algorithm):
    task = thts.load(*benchmarks.glob("ippc2008/zenotravel/[dp][o0][m5]*"))

    def visits(penalty):
        settings = {"algorithm": algorithm, "dead_end_penalty": penalty, "seed": 0}
        trials = 10_000 if algorithm == "uct-star" else 200
        return thts.Planner(task, trials=trials, **settings).decide(task.initial_state).visits

    assert visits(None) == visits(task.dead_end_penalty + 1)
