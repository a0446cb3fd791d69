"""A goal problem whose metric sets the goal's reward against the costs."""

import math
from pathlib import Path

import pytest
from pytest import approx

import envs
import thts
from thts.adversary import make_nature

TEXT = (Path(__file__).parent / "faults" / "goal-reward.pddl").read_text()


@pytest.mark.parametrize("algorithm", ["auto", "uct", "dp-uct", "uct-star"])
def test_the_goal_reward_is_the_default_penalty(algorithm):
    task = thts.loads(TEXT)
    planner = thts.Planner(task, algorithm=algorithm, trials=200, seed=0)
    assert planner.settings.dead_end_penalty == 100
    assert planner.decide(task.initial_state).action.name == "quick"


@pytest.mark.parametrize(
    ("penalty", "resolved", "action", "value"),
    [(None, 100, "quick", 2), (math.inf, None, "slow", 1000), (1e6, 1e6, "slow", 1000)],
)
def test_a_stated_penalty_wins(penalty, resolved, action, value):
    task = thts.loads(TEXT)
    solution = thts.solve(task, dead_end_penalty=penalty)
    assert solution.settings.dead_end_penalty == resolved
    assert (solution.action(task.initial_state).name, solution.value) == (action, approx(value))


@pytest.mark.parametrize(
    "changes",
    [
        {"(:metric maximize (reward))": ""},
        {"maximize (reward)": "maximize (goal-achieved)"},
        {"(:goal-reward 100)": "(:goal-reward -1)"},
        {"(:goal-reward 100)": ""},
        {"(decrease (reward) 1)": "", "(decrease (reward) 1000)": ""},
        {"(decrease (reward) 1)": "(increase (reward) 1)"},
    ],
    ids=str,
)
def test_other_files_imply_no_penalty(changes):
    text = TEXT
    for old, new in changes.items():
        text = text.replace(old, new)
    assert thts.Planner(thts.loads(text)).settings.dead_end_penalty is None


def test_unit_costs_imply_no_penalty():
    assert thts.loads(TEXT, unit_costs=True).dead_end_penalty is None


def test_a_tree_search_cannot_do_without_a_penalty():
    with pytest.raises(thts.InputError, match="finite dead_end_penalty"):
        thts.Planner(thts.loads(TEXT), algorithm="uct", dead_end_penalty=math.inf)


def test_a_round_and_an_environment_count_by_the_metric():
    task = thts.loads(TEXT.replace("0.99", "0.5"))
    planner, env = thts.Planner(task, trials=50, seed=0), envs.PPDDLEnv(task)
    assert {thts.play(planner, seed=seed).reward for seed in range(20)} == {99, -1}
    rewards = set()
    for seed in range(20):
        env.reset(seed=seed)
        rewards.add(env.step("(quick)")[1])
    assert rewards == {-1, -101}


@pytest.mark.parametrize(("penalty", "worst"), [(None, "(dear)"), (math.inf, "(risky)")])
def test_the_adversary_keeps_the_planners_objective(penalty, worst):
    task = thts.loads(
        """(define (domain d) (:predicates (s) (dear) (risky) (g))
          (:action go :precondition (s) :effect (and (not (s)) (oneof (dear) (risky))))
          (:action pay :precondition (dear) :effect (and (decrease (reward) 50) (g)))
          (:action dash :precondition (risky) :effect (and (not (risky)) (probabilistic 0.9 (g)))))
        (define (problem p) (:domain d) (:init (s)) (:goal (g))
          (:goal-reward 100) (:metric maximize (reward)))"""
    )
    settings = thts.Planner(task, dead_end_penalty=penalty).settings
    successors = make_nature(task, None, settings).successors(task.initial_state, "(go)")
    assert [task.atoms(s.state) for s in successors if s.probability] == [[worst]]
