"""Probabilities and costs from functions, rewards, and metrics."""

import math
import random

import pytest
from pytest import approx

import thts
from thts.heuristics import HEURISTICS
from thts.model.costs import dearest_action, step_cost_bounds
from thts.ppddl import PPDDLError


def load(effect, init="", tail="(:goal (done))", **options):
    return thts.loads(
        f"""(define (domain d) (:predicates (ready ?o) (held ?o) (done)) (:functions (f ?o))
          (:action try :parameters (?o) :precondition (ready ?o)
            :effect {effect})
          (:action stop :parameters (?o) :precondition (held ?o) :effect (done)))
        (define (problem p) (:domain d) (:objects cup jar unused)
          (:init (ready cup) (ready jar) {init}) {tail})""",
        **options,
    )


def values(cup, jar):
    return f"(= (f cup) {cup}) (= (f jar) {jar})"


def outcomes(task, action="(try cup)"):
    return {
        (" ".join(task.atoms(after, static=False)), cost): p
        for p, after, cost in task.successors(task.initial_state, action)
    }


def test_each_object_has_its_own_probability_and_only_possible_actions_need_one():
    task = load("(probabilistic (f ?o) (held ?o))", values(0.25, 1))
    assert outcomes(task) == {("(held cup)", 1): 0.25, ("", 1): 0.75}
    assert outcomes(task, "(try jar)") == {("(held jar)", 1): 1}


def test_arithmetic_is_exact_so_that_nothing_is_left_over():
    effect = "(probabilistic (f ?o) (held ?o) (* 2 (f ?o)) (done) (- 1 (* 3 (f ?o))) (done))"
    assert outcomes(load(effect, values(0.1, 0))).keys() == {("(held cup)", 1), ("(done)", 1)}


def test_new_measurements_need_no_file():
    task = load("(probabilistic (f ?o) (held ?o))", values(0.25, 0))
    assert thts.solve(task).value == approx(5)
    assert thts.solve(task.replace(init=["(ready jar)", values(0, 0.5)])).value == approx(3)


@pytest.mark.parametrize(
    ("effect", "init", "message"),
    [
        ("(probabilistic (f ?o) (done))", values(1, 1.5), r"up to 1\.5.*\(f jar\) is 1\.5"),
        ("(probabilistic (f ?o) (done) 1/2 (done))", values(0.5, 0.6), r"up to 1\.1"),
        ("(probabilistic (- 1 (f ?o)) (done))", values(1, 2), "below 0"),
        ("(probabilistic (/ 1 (f ?o)) (done))", values(2, 0), "divides by zero"),
        ("(probabilistic (f ?o) (done))", "(= (f cup) 1)", r"\(f jar\) has no value"),
        ("(increase (total-cost) (f ?o))", "(= (f cup) 1)", r"\(f jar\) has no value"),
        ("(increase (reward) (* (f ?o) (f ?o)))", values(1, 1e99), "too many digits"),
    ],
)
def test_a_bad_value_is_pointed_at_with_its_objects(effect, init, message):
    with pytest.raises(PPDDLError, match=r'"try" with \?o = jar: .*' + message) as caught:
        load(effect, init)
    assert caught.value.line == 3
    assert caught.value.line_text[caught.value.column - 1 :].startswith(effect)


def test_a_bad_probability_in_the_initial_state_is_pointed_at():
    with pytest.raises(PPDDLError, match=r'":init".*\(f cup\) is 2') as caught:
        load("(done)", "(probabilistic (f cup) (done)) (= (f cup) 2)")
    assert caught.value.line == 6


def test_a_reward_is_a_negative_cost_and_the_goal_reward_stays_apart():
    effect, tail = "(and (held ?o) (done) (increase (reward) 3))", "(:goal (done)) (:goal-reward 9)"
    task = load(effect, tail=tail)
    assert (task.discounted, task.has_goal, task.goal_reward) == (True, True, 9)
    assert outcomes(task) == {("(done) (held cup)", -3): 1}
    assert task.sample(task.initial_state, "(try cup)", random.Random(0))[1] == -3
    assert task.successors(task.state(["(held cup)"]), "(stop cup)")[0].cost == 0
    unit = load(effect, tail=tail, unit_costs=True)
    assert (unit.discounted, unit.goal_reward) == (False, 0)
    assert outcomes(unit) == {("(done) (held cup)", 1): 1}


@pytest.mark.parametrize(
    ("effect", "discounted"),
    [
        ("(done)", False),
        ("(increase (reward) 0)", False),
        ("(increase (reward) -2)", False),
        ("(increase (reward) (- (f ?o)))", False),
        ("(probabilistic 0 (increase (reward) 1))", False),
        ("(increase (reward) (f ?o))", True),
        ("(decrease (total-cost) 1)", True),
        ("(and (decrease (reward) 5) (increase (reward) 1))", True),
    ],
)
def test_the_objective_is_discounted_only_where_a_reward_can_be_earned(effect, discounted):
    task = load(effect, values(0, 2), "(:goal (done)) (:goal-reward (* 2 (f jar)))")
    assert (task.discounted, task.goal_reward) == (discounted, 4 * discounted)


def test_without_a_goal_no_state_is_one_and_actions_are_free():
    task = load("(done)", tail="")
    assert (task.discounted, task.has_goal) == (True, False)
    assert outcomes(task) == {("(done)", 0): 1}
    assert not task.is_goal(task.state(["(done)"]))
    assert outcomes(task.replace(goal="(done)")) == {("(done)", 1): 1}
    with pytest.raises(thts.InputError, match=r"no goal.*unit_costs"):
        load("(done)", tail="", unit_costs=True)


BOTH = "(and (decrease (reward) 2) (increase (total-cost) 5))"


@pytest.mark.parametrize(
    ("effect", "metric", "cost"),
    [
        (BOTH, "", 7),
        (BOTH, "(:metric maximize (reward))", 2),
        (BOTH, "(:metric minimize total-cost)", 5),
        ("(decrease (reward) 2)", "(:metric minimize (total-cost))", 2),
        ("(increase (reward) 2)", "(:metric minimize (total-time))", 1),
        ("(increase (reward) 2)", "(:metric maximize (goal-achieved))", 1),
    ],
)
def test_the_metric_says_which_costs_count(effect, metric, cost):
    task = load(effect, tail=f"(:goal (done)) {metric}")
    assert outcomes(task) == {("", cost): 1}
    assert not task.discounted


@pytest.mark.parametrize("heuristic", sorted(HEURISTICS.keys() - {"zero"}))
def test_heuristics_take_a_reward_as_free_and_a_huge_cost_as_finite(heuristic):
    task = load("(and (held ?o) (increase (reward) 3))")
    assert thts.estimate(task, [task.initial_state], heuristic) == [0]
    task = load("(and (held ?o) (decrease (reward) 1e60))")
    assert 1e29 < thts.estimate(task, [task.initial_state], heuristic)[0] < math.inf


@pytest.mark.parametrize(
    ("effect", "bounds"),
    [
        ("(done)", (1, 1)),
        ("(probabilistic 1/2 (decrease (reward) 4) 1/2 (increase (reward) 3))", (-3, 4)),
        ("(probabilistic 1/2 (decrease (reward) 4) 1/2 (decrease (reward) 3))", (3, 4)),
        ("(and (increase (reward) 5) (probabilistic 1/2 (decrease (reward) 4)))", (-5, -1)),
    ],
)
def test_the_bounds_on_a_step_take_one_branch_of_each_choice(effect, bounds):
    operators = load(effect).operators
    assert step_cost_bounds(operators) == bounds
    assert dearest_action(operators) == max(0, bounds[1])


def test_the_bounds_on_a_step_let_each_condition_fail():
    effect = "(and (held ?o) (forall (?x) (when (held ?x) (increase (reward) 2))))"
    assert step_cost_bounds(load(effect).operators) == (-4, 0)
