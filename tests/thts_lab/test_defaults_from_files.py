"""The commands, on files whose own text sets the objective or the nature."""

from pathlib import Path

import pytest
from pytest import approx

FAULTS = Path(__file__).parents[1] / "faults"
REWARD = str(FAULTS / "goal-reward.pddl")
COIN = """(define (domain d) (:predicates (g)) (:action toss :effect (oneof (g) (and))))
(define (problem p) (:domain d) (:goal (g)))"""


@pytest.mark.parametrize(
    ("flags", "reward"),
    [
        ("", 98),
        ("--dead-end-penalty 7", 98),
        ("--dead-end-penalty inf", -900),
        ("--set dead_end_penalty=inf", -900),
    ],
)
def test_summaries_give_the_expected_reward(command, flags, reward):
    assert command(f"solve --json {flags}", REWARD).json()["expected_reward"] == approx(reward)
    assert f"Expected reward   {reward}\n" in command(f"solve {flags}", REWARD).out
    played = command(f"plan --trials 50 --rounds 3 --json {flags}", REWARD).json()
    assert played["mean_reward"] == approx(reward, abs=1)


def test_inspect_gives_the_files_objective(command):
    report = command("inspect --json", REWARD).json()
    assert (report["dead_end_penalty"], report["goal_reward"]) == (100, 100)
    assert "100 * P(goal) - cost" in command("inspect", REWARD).out


def test_each_problem_has_its_own_goal_reward(command, folder):
    (folder / "q.pddl").write_text(
        """(define (problem q) (:domain d) (:init (s)) (:goal (g))
          (:goal-reward 1000000) (:metric maximize (reward)))"""
    )
    report = command("plan --trials 50 --problem p --problem q --json q.pddl", REWARD).json()
    assert [each["mean_cost"] for each in report["problems"]] == [1, 1000]
    assert report["objective"] is report["settings"]["dead_end_penalty"] is None


def test_fond_is_fair_unless_stated(command, folder):
    (folder / "coin.pddl").write_text(COIN)
    solved = command("solve coin.pddl --json").json()
    assert (solved["goal_probability"], solved["value"]) == approx((1, 2))
    assert command("solve coin.pddl --nature worst --json").json()["goal_probability"] == 0
    line = "plan coin.pddl --trials 20 --rounds 5 --step-limit 40"
    assert command(f"{line} --json").json()["coverage"] == 1
    assert command(f"{line} --json --against adversarial").json()["coverage"] == 0
    for words in (line, "solve coin.pddl", "inspect coin.pddl"):
        assert "a fair nature" in command(words).out
    assert "0.5  add (g)" in command("inspect coin.pddl --action (toss)").out


def test_inspect_counts_namesakes_apart(command):
    report = command("inspect --json", str(FAULTS / "two-actions-one-name.pddl")).json()
    assert report["actions_by_schema"] == {"press/1": 2, "press/2": 1}
