"""`auto` follows a prior that delivers, and drops one that does not."""

from dataclasses import replace

import numpy as np
import pytest

import asnets
import envs
import thts
from tests.asnets.support import VERSION_1, play


def inverted(prior, signs=(-1, -1)):
    last = f"action_{prior.architecture.layers}_"
    weights = {
        name: w * np.float32(signs) if name.startswith(last) else w
        for name, w in prior.weights.items()
    }
    return replace(prior, weights=weights)


def planner_after_a_decision(task, prior, **settings):
    planner = thts.Planner(task, prior=prior, **{"trials": 2000, "seed": 0} | settings)
    planner.decide(task.initial_state)
    return planner


def test_a_good_prior_keeps_its_trust():
    assert planner_after_a_decision(envs.load("cosanostra:30"), asnets.load(VERSION_1)).trust == 1


@pytest.mark.parametrize("kind", ["untrained", "inverted"])
def test_a_useless_prior_loses_it_and_is_then_seldom_asked(kind):
    task = envs.load("cosanostra:30")
    prior = (
        asnets.untrained_prior(task) if kind == "untrained" else inverted(asnets.load(VERSION_1))
    )
    planner = planner_after_a_decision(task, prior)
    assert planner.trust == 0
    assert planner.counts["prior_evaluations"] < 0.1 * planner.counts["expansions"]


def test_full_trust_keeps_asking():
    task = envs.load("cosanostra:30")
    counts = planner_after_a_decision(task, asnets.untrained_prior(task), trust="full").counts
    assert counts["prior_evaluations"] > 0.5 * counts["expansions"]


def test_search_wins_in_spite_of_an_inverted_prior(tire_prior):
    rounds = play(envs.load("tireworld:8"), 5, prior=inverted(tire_prior), trials=500)
    assert all(result.goal for result in rounds)


@pytest.mark.parametrize("size", [2, 7, 15])
def test_search_drops_the_tolls_that_a_one_way_road_does_not_need(size):
    task = envs.load(f"cosanostra-one-way:{size}")
    (result,) = play(task, 1, prior=asnets.load(VERSION_1), trials=2000)
    assert (result.goal, result.cost) == (True, size + 4)


@pytest.mark.parametrize("kind", ["untrained", "inverted", "inverted policy"])
@pytest.mark.parametrize("spec", ["cosanostra-one-way:15", "stack-blocks:7"])
def test_partial_progress_does_not_let_a_bad_prior_spoil_an_easy_problem(spec, kind):
    task = envs.load(spec)
    prior = asnets.load(VERSION_1) if "cosa" in spec else asnets.untrained_prior(task, seed=1)
    if kind == "untrained":
        prior = asnets.untrained_prior(task)
    else:
        prior = inverted(prior, (-1, -1) if kind == "inverted" else (-1, 1))
    assert all(result.goal for result in play(task, 5, 60, prior=prior, trials=300))


def test_a_prior_that_wanders_is_judged_even_if_no_dive_fits_in_a_decision():
    task = envs.load("stack-blocks:20")
    planner = thts.Planner(task, prior=asnets.untrained_prior(task), seconds=0.001, seed=0)
    for _ in range(20_000):
        planner.decide(task.initial_state)
        if planner.trust == 0:
            break
    assert planner.trust == 0


def test_a_second_start_is_guided_like_the_first():
    task = envs.load("cosanostra:20")
    planner = thts.Planner(task, prior=asnets.load(VERSION_1), trials=500, seed=0)
    nearly_home = task.state(["(deliverator-at b0)", "(pizza-at home)", "(tires-intact)"])
    assert planner.decide(nearly_home).converged
    assert planner.decide(task.initial_state).has_policy
