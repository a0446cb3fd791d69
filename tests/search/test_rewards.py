"""The discounted objective, against value iteration and on problems small enough to work out."""

import itertools
import json
from functools import cache

import pytest
from pytest import approx

import envs
import thts
from tests.oracles.interpreter import World
from tests.oracles.random_domains import random_case
from tests.oracles.value_iteration import table_of
from thts.ppddl import read_text

ALGORITHMS = ["auto", "uct", "dp-uct", "uct-star"]

# Harvesting at once pays 1 a step. Ripening first takes two steps, and then pays 3 a step.
ORCHARD = """
(define (domain orchard) (:requirements :adl :rewards) (:predicates (green) (ripe) (sold))
  (:action harvest :effect (and (increase (reward) 1) (when (ripe) (increase (reward) 2))))
  (:action wait :effect (and))
  (:action ripen :effect (and (green) (when (green) (ripe))))
  (:action sell :effect (sold)))
(define (problem year) (:domain orchard) {goal})"""


def orchard(goal=""):
    return thts.loads(ORCHARD.format(goal=goal))


@cache
def reward_case(seed):
    """A third have no goal, and the rest a goal reward that may be below 0."""
    for attempt in range(seed * 100, seed * 100 + 100):
        text = random_case(attempt + seed % 2, rewards=True).text
        goal_reward = [0, 40, -5, 1000][seed % 4]
        text = (
            text[: text.rindex("(:goal")]
            if seed % 3 == 0
            else f"{text[:-1]} (:goal-reward {goal_reward})"
        )
        task = thts.loads(f"{text})")
        if task.discounted and (task.has_goal or task.operators.cost.any()):
            world = World(read_text(f"{text})").problem(None))
            discount = [0.99, 0.5, 0.9, 0.9, 0.7][seed % 5]
            return task, world, discount, *table_of(world).discounted(discount, goal_reward)


@pytest.mark.parametrize("seed", range(240))
def test_solving_and_planning_equal_value_iteration(seed):
    task, world, discount, values, q = reward_case(seed)
    best = approx(values[world.initial], rel=1e-6, abs=1e-4)
    solution = thts.solve(task, discount=discount, seconds=5)
    assert (solution.optimal, solution.value) == (True, best)
    decision = thts.Planner(task, discount=discount, seconds=5, seed=0).decide(task.initial_state)
    assert decision.optimal
    if decision.action:
        assert q[world.initial, str(decision.action)] == best
        assert decision.q_values[decision.action] == best
    for trials in (0, 2, 9):
        low, high = thts.solve(task, discount=discount, trials=trials).value_bounds
        assert low - 1e-4 <= values[world.initial] <= high + 1e-4


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("discount", "action"), [(0.3, "harvest"), (0.9, "ripen")])
def test_the_discount_decides_between_now_and_later(algorithm, discount, action):
    task = orchard()
    planner = thts.Planner(
        task, algorithm=algorithm, discount=discount, trials=3000, exploration=5, seed=0
    )
    assert planner.decide(task.initial_state).action.name == action


def test_a_round_with_no_goal_takes_a_thousand_steps_and_sums_discounted_reward():
    result = thts.play(thts.Planner(orchard(), trials=2000))
    assert (result.ending, result.steps, result.cost) == ("step limit", 1000, -3 * 998)
    assert result.reward == approx(3 * (0.99**2 - 0.99**1000) / 0.01)


@pytest.mark.parametrize(("goal_reward", "value", "chance"), [(295, 295, 1), (294, 294.03, 0)])
def test_the_goal_reward_is_paid_once_with_the_step_that_arrives(goal_reward, value, chance):
    task = orchard(f"(:goal (and (sold) (not (green)))) (:goal-reward {goal_reward})")
    solution = thts.solve(task)
    assert (solution.value, solution.goal_probability) == approx((value, chance))
    assert json.loads(solution.to_json())["states"][0]["cost"] == approx(-value)
    assert thts.play(thts.Planner(task, trials=10_000)).reward == approx(value, abs=0.02)


def test_a_state_with_no_way_to_the_goal_is_no_dead_end():
    task = orchard("(:goal (not (green))) (:init (green))")
    decision = thts.Planner(task).decide(task.initial_state)
    assert (decision.dead_end, decision.action.name) == (False, "ripen")


def test_each_objective_refuses_the_others_setting():
    with pytest.raises(thts.InputError, match="no dead-end penalty"):
        thts.Planner(orchard(), dead_end_penalty=500)
    with pytest.raises(thts.InputError, match="no reward to discount"):
        thts.Planner(
            thts.loads(ORCHARD.format(goal="(:goal (sold))"), unit_costs=True), discount=0.9
        )


def test_a_problem_with_nothing_to_aim_for_is_refused():
    domain = "(define (domain d) (:predicates (p)) (:action a :effect (p)))"
    with pytest.raises(thts.InputError, match="nothing to plan for"):
        thts.solve(thts.loads(domain, "(define (problem q) (:domain d))"))


@pytest.mark.parametrize("rewards", list(itertools.permutations([1, 5, 2])))
def test_of_the_actions_that_change_nothing_the_best_paid_is_taken(rewards):
    actions = " ".join(
        f"(:action wait{n} :effect (and (increase (reward) {reward}) (when (on) (not (on)))))"
        for n, reward in enumerate(rewards)
    )
    task = thts.loads(
        f"""(define (domain d) (:requirements :adl :rewards) (:predicates (on))
          {actions} (:action work :effect (on)))
        (define (problem p) (:domain d) (:init) (:metric maximize (reward)))"""
    )
    decision = thts.Planner(task, trials=2000, seed=0).decide(task.initial_state)
    assert decision.action.name == f"wait{rewards.index(5)}"


def test_a_discount_near_one_is_solved_within_a_few_budgets():
    task = envs.load("sysadmin:6")
    planner = thts.Planner(task, discount=0.9999, trials=200, seed=0)
    decisions = [planner.decide(task.initial_state) for _ in range(20)]
    assert max(decision.trials for decision in decisions) <= 200
    assert decisions[-1].optimal
