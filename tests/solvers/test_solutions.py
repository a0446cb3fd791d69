"""What a solution says beside its value, and what it keeps when it is pickled."""

import copy
import pickle
from pathlib import Path

import pytest
from pytest import approx

import envs
import thts
from tests import faults
from tests.oracles.maps import at, map_task

TEXT = Path(faults.__file__).with_name("goal-reward.pddl").read_text()


@pytest.mark.parametrize("spec", ["exploding-blocks:4", "tireworld:3", "sysadmin:3"])
def test_a_pickled_solution_has_the_whole_policy_and_needs_no_search_for_it(spec):
    solution = thts.solve(envs.load(spec))
    copied = pickle.loads(pickle.dumps(solution))
    assert copied.to_json() == solution.to_json()
    states = [copied.task.initial_state]
    for state in states[:1] + [after for _, after, _ in successors(copied, states[0])]:
        assert copied.action(state) == solution.action(state)
    assert copied._prover.runner.queries.counts["trials"] == 0


def successors(solution, state):
    return solution.task.successors(state, solution.action(state))


def test_a_pickled_solution_solves_a_state_off_its_policy():
    task = map_task(
        direct=("start", 1, "goal"),
        detour=("start", 5, "side"),
        slow=("side", 9, "goal"),
        quick=("side", 2, "goal"),
    )
    copied = pickle.loads(pickle.dumps(thts.solve(task)))
    assert copied.action(at(copied.task, "side")).name == "quick"


@pytest.mark.parametrize("send", [pickle.dumps, copy.deepcopy])
def test_a_planner_says_why_it_cannot_be_sent(send):
    with pytest.raises(TypeError, match="make a Planner from them"):
        send(thts.Planner(envs.load("tireworld:1")))


@pytest.mark.parametrize(("reward", "expected", "stops"), [(100, 98, False), (0.5, 0, True)])
def test_where_the_metric_says_to_stop_the_action_is_still_the_best_for_the_goal(
    reward, expected, stops
):
    task = thts.loads(TEXT.replace("reward 100", f"reward {reward}"))
    solution, start = thts.solve(task), task.initial_state
    decision = thts.Planner(task, trials=100).decide(start)
    assert solution.expected_reward == approx(expected)
    assert solution.stop_is_best == decision.stop_is_best == stops
    assert solution.action(start).name == decision.action.name == ("slow" if stops else "quick")


def test_the_goal_probability_of_a_reward_problem_is_exact_on_a_cycle_that_is_seldom_left():
    task = map_task(
        out=("start", -1, "far"),
        back=("far", 0, {"start": "0.999999999996", "goal": "1e-12", "pit": "3e-12"}),
    )
    assert thts.solve(task).goal_probability == approx(0.25, rel=1e-9)
