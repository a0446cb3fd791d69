"""The teacher names every best action, and no other."""

from pathlib import Path

import pytest

import asnets
import envs
import thts
from asnets.training.teacher import Teacher
from tests.asnets.support import VERSION_1, states_with_a_choice
from tests.oracles.maps import map_task

PROBLEM = "(define (problem p) (:domain ways) (:init (start)) (:goal (done)))"


def teacher_for(task):
    return Teacher(task, trials=2000, memory=100, seed=0)


def best_first_steps(**effects):
    """Each keyword is an action of the start. From the half-way point, finishing is free."""
    actions = "".join(
        f"(:action {name} :precondition (start) :effect (and (not (start)) {effect}))"
        for name, effect in effects.items()
    )
    domain = f"""(define (domain ways) (:predicates (start) (half-way) (done)) {actions}
        (:action finish :precondition (half-way) :effect (and (done) (decrease (reward) 0))))"""
    task = thts.loads(domain, PROBLEM)
    return {action.name for action in teacher_for(task).answer(task.initial_state).best}


def test_equally_risky_actions_tie_and_a_riskier_one_loses():
    assert best_first_steps(
        a="(probabilistic 0.9 (done))",
        b="(probabilistic 0.3 (done) 0.6 (done))",
        c="(probabilistic 0.89 (done))",
    ) == {"a", "b"}


def test_safety_comes_before_cost():
    safe, risky = "(done) (decrease (reward) 10000)", "(probabilistic 0.999 (done))"
    assert best_first_steps(safe=safe, risky=risky) == {"safe"}


def test_cost_comes_before_steps():
    assert best_first_steps(quick="(done) (decrease (reward) 1)", cheap="(half-way)") == {"cheap"}


def test_steps_break_a_tie_in_cost():
    assert best_first_steps(quick="(done)", also="(done)", slow="(half-way)") == {"quick", "also"}


def test_a_goal_and_a_dead_end_give_no_hope():
    task = envs.load("cosanostra:1")
    teacher = teacher_for(task)
    assert not teacher.has_hope(task.state(["(pizza-at home)", "(deliverator-at shop)"]))
    assert not teacher.has_hope(task.state(["(have-pizza)", "(deliverator-at b0)"]))


def test_either_order_of_independent_jobs_is_best():
    task = envs.load("stack-blocks:4").replace(goal=["(on b1 b2)", "(on b3 b4)"])
    best = teacher_for(task).answer(task.initial_state).best
    assert set(map(str, best)) == {"(pick-up b1)", "(pick-up b3)"}


def optimal_actions(task):
    """By value iteration at unit costs, with a penalty that makes safety come first."""
    outcomes, stack, penalty = {}, [task.initial_state], 1e6
    while stack:
        if (state := stack.pop()) not in outcomes:
            outcomes[state] = {a: task.successors(state, a) for a in task.applicable(state)}
            stack += [after.state for some in outcomes[state].values() for after in some]
    value = {state: 0 if task.is_goal(state) else penalty for state in outcomes}

    def q(state, action):
        return 1 + sum(after.probability * value[after.state] for after in outcomes[state][action])

    before = None
    while value != before:
        before = dict(value)
        for state in reversed(outcomes):
            value[state] = min([value[state], *(q(state, action) for action in outcomes[state])])
    return {
        state: {action for action in outcomes[state] if q(state, action) < value[state] + 1e-6}
        for state in outcomes
        if value[state] < penalty / 100
    }


@pytest.mark.parametrize("spec", ["cosanostra:2", "cosanostra-one-way:2", "tireworld:2"])
def test_the_teacher_agrees_with_value_iteration_where_the_goal_is_certain(spec):
    task = envs.load(spec)
    teacher, expected = teacher_for(task), optimal_actions(task)
    states = [state for state in states_with_a_choice(task, 100) if state in expected]
    assert len(states) > 5
    assert {s: teacher.answer(s).best for s in states} == {s: expected[s] for s in states}


def test_an_answer_gives_the_goal_probability_and_what_each_action_loses():
    task = map_task(
        good=("start", 1, {"goal": 0.8, "pit": 0.2}), poor=("start", 1, {"goal": 0.2, "pit": 0.8})
    )
    answer = teacher_for(task).answer(task.initial_state)
    assert answer.goal_probability == pytest.approx(0.8)
    assert {a.name: r for a, r in answer.regrets.items()} == pytest.approx(
        {"good": 0, "poor": 0.75}
    )


def test_guided_it_teaches_a_problem_that_it_cannot_solve_alone():
    task = envs.load("cosanostra:25")
    assert teacher_for(task).answer(task.initial_state) is None
    guided = Teacher(task, trials=100, memory=100, seed=0, prior=asnets.load(VERSION_1))
    answer = guided.answer(task.initial_state)
    assert (set(map(str, answer.best)), answer.goal_probability) == ({"(load-pizza shop)"}, 1)


@pytest.mark.parametrize("guided", [False, True])
def test_the_goal_comes_before_a_goal_reward_that_is_not_worth_it(guided):
    task = thts.load(Path(__file__).parents[1] / "faults" / "goal-reward.pddl")
    prior = asnets.untrained_prior(task) if guided else None
    answer = Teacher(task, 2000, 100, 0, prior).answer(task.initial_state)
    assert answer.goal_probability == 1
    assert thts.Planner(task, trials=100).decide(task.initial_state).action not in answer.best
