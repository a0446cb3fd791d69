import json

import pytest

GAMBLE = """
(define (domain gamble) (:requirements :probabilistic-effects :rewards)
  (:predicates (ready) (won))
  (:action bet :precondition (ready)
    :effect (and (not (ready)) (decrease (reward) 3) (probabilistic 0.75 (won)))))
(define (problem once) (:domain gamble) (:init (ready)) (:goal (won)))
"""


@pytest.mark.parametrize(
    ("flags", "value"),
    [("", 3), ("--unit-costs", 1), ("--unit-costs --dead-end-penalty 500", 126)],
)
def test_json_gives_value_goal_probability_and_proof(command, folder, flags, value):
    (folder / "gamble.pddl").write_text(GAMBLE)
    report = command(f"solve gamble.pddl --json {flags}").json()
    assert report["value"] == pytest.approx(value)
    assert report["goal_probability"] == pytest.approx(0.75)
    assert report["optimal"] is True


def test_the_summary_names_the_objective_and_the_proof(command):
    lines = [" ".join(line.split()) for line in command("solve cosanostra:2").out.splitlines()]
    assert {"Value 10", "Goal probability 1", "Optimal yes, proved"} <= set(lines)
    assert any(line.startswith("Objective highest goal probability") for line in lines)


def test_a_hopeless_problem_says_so(command, folder):
    (folder / "gamble.pddl").write_text(GAMBLE.replace("(:init (ready))", "(:init)"))
    assert "no way to the goal" in command("solve gamble.pddl").out
    assert command("solve gamble.pddl --json").json()["goal_probability"] == 0


@pytest.mark.parametrize("limit", ["--seconds 0", "--memory 1", "--set trials=3"])
def test_a_limit_gives_bounds_and_no_proof(command, limit):
    report = command(f"solve cosanostra:30 {limit} --json").json()
    low, high = report["value_bounds"]
    assert report["optimal"] is False
    assert low <= 94 <= (high or 94)
    assert "not proved" in command(f"solve cosanostra:30 {limit}").out


def test_the_policy_is_written_as_json_or_as_a_graph(command, folder):
    assert command("solve cosanostra:1 --out policy.json --json").json()["value"] == 7
    assert "(pay-operator b0)" in json.dumps(json.loads((folder / "policy.json").read_text()))
    assert command("solve cosanostra:1 --out policy.dot").status == 0
    assert (folder / "policy.dot").read_text().startswith("digraph")


@pytest.mark.parametrize(("limit", "cause"), [("--seconds 0", "budget"), ("--memory 1", "memory")])
def test_the_summary_names_the_limit_and_claims_no_value_without_a_policy(command, limit, cause):
    text = command(f"solve cosanostra:300 {limit}").out
    assert f"the {cause} ran out" in text
    assert "no policy was found" in text
