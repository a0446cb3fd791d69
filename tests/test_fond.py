"""Domains whose only uncertainty is `oneof`."""

import random

import pytest
from pytest import approx

import envs
import thts
from asnets.training.walks import Walker

RETRY = "(oneof (g) (and))"


def task_of(effect, init=""):
    """The sure way costs 5."""
    return thts.loads(
        f"""(define (domain d) (:predicates (a) (b) (g))
          (:action try :effect (and (increase (total-cost) 1) {effect}))
          (:action sure :effect (and (increase (total-cost) 5) (g))))
        (define (problem p) (:domain d) (:init {init}) (:goal (g)))"""
    )


def test_the_default_policy_is_strong_cyclic_and_the_worst_cases_is_strong():
    task = task_of(RETRY)
    for settings, value, action in (({}, 2, "try"), ({"nature": "worst"}, 5, "sure")):
        solution = thts.solve(task, **settings)
        assert (solution.goal_probability, solution.value) == approx((1, value))
        decision = thts.Planner(task, trials=100, seed=0, **settings).decide(task.initial_state)
        assert decision.action.name == action


@pytest.mark.parametrize("algorithm", ["auto", "uct", "uct-star"])
def test_every_algorithm_plans_for_a_fair_nature(algorithm):
    settings = thts.Planner(task_of(RETRY), algorithm=algorithm).settings
    assert settings.nature == "nominal"
    assert settings.outcome_selection != "adversarial"


@pytest.mark.parametrize(
    ("effect", "init", "fair"),
    [
        (RETRY, "(oneof (a) (b))", True),
        ("(when (a) (g))", "(oneof (a) (b))", True),
        (f"{RETRY} (probabilistic 0.5 (a))", "", False),
        (f"{RETRY} (imprecise (0 1) (a))", "", False),
        (RETRY, "(imprecise (0.2 0.4) (a))", False),
        ("(imprecise (0 1) (g) (0 1) (and))", "", False),
    ],
)
def test_beside_probabilities_oneof_is_natures_choice(effect, init, fair):
    task = task_of(effect, init)
    assert (task.fair, thts.Planner(task).settings.nature) == (fair, "nominal" if fair else "worst")


@pytest.mark.parametrize(
    ("effect", "chance"),
    [
        ("(oneof (and) (and) (g))", 1 / 3),
        ("(oneof (g) (g))", 1),
        ("(oneof (and) (oneof (and) (g)))", 1 / 4),
        ("(oneof (and) (and (a) (oneof (b) (g))))", 1 / 4),
        ("(oneof (a) (b)) (oneof (and) (g))", 1 / 2),
    ],
)
def test_each_oneof_picks_evenly_among_the_branches_as_written(effect, chance):
    solution = thts.solve(task_of(effect))
    assert (solution.goal_probability, solution.value) == approx((1, 1 / chance))


def test_the_nature_that_plays_is_fair_unless_another_is_stated():
    planner = thts.Planner(task_of(RETRY), trials=100, seed=0)
    assert all(thts.play(planner, seed=seed, step_limit=50).goal for seed in range(20))
    assert not thts.play(planner, seed=0, step_limit=50, nature="adversarial").goal


def test_environments_and_training_walks_are_fair():
    task = task_of(RETRY)
    env, walker, action = envs.PPDDLEnv(task), Walker(task, "relaxed-plan"), task.action("(try)")
    env.reset(seed=0)
    assert any(env.step(action)[4]["is_success"] for _ in range(30))
    rng = random.Random(0)
    wins = sum(task.is_goal(walker.step(task.initial_state, action, rng)[0]) for _ in range(400))
    assert wins == approx(200, abs=40)


@pytest.mark.parametrize("domain", ["blocksworld", "earth-observation", "islands"])
def test_public_problems_have_strong_cyclic_policies(datasets, domain):
    folder = datasets / "fond" / domain
    solution = thts.solve(thts.load(folder / "domain.pddl", folder / "p1.pddl"))
    assert (solution.goal_probability, solution.optimal) == (approx(1), True)
