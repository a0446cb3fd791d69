"""The heuristic and the selection rule that docs/architecture.md adds, each a file and a line."""

import re
from pathlib import Path

import pytest

import thts
from tests.search.test_ingredients import ARMS, decide, visits
from thts.heuristics import HEURISTICS, Heuristic
from thts.search.ingredients import SELECTION_RULES, SelectionRule
from thts.search.ingredients.selection_rules import Arm

PAGE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
RULE, _, HEURISTIC, _ = re.findall(r"```py\n(.*?)```", PAGE, re.DOTALL)
TEXT = """
(define (domain lamps) (:predicates (a) (b) (covered))
  (:action light-a :effect (probabilistic 0.5 (a)))
  (:action light-b :precondition (a) :effect (b))
  (:action uncover :effect (not (covered))))
(define (problem all) (:domain lamps) (:init (covered)) (:goal (and (a) (b) (not (covered)))))
"""


@pytest.fixture(autouse=True)
def registered(monkeypatch, tmp_path):
    (tmp_path / "goal_count.py").write_text(HEURISTIC)
    (tmp_path / "root_bonus.py").write_text(RULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(HEURISTICS, "goal-count", Heuristic("goal_count", admissible=True))
    monkeypatch.setitem(SELECTION_RULES, "root-bonus", SelectionRule("root_bonus:root_bonus"))


def test_the_rule_shares_the_visits_by_its_formula():
    counts = [1, 1, 1]
    while sum(counts) < 200:
        bonus = 3 * (sum(counts) + 1) ** 0.25
        scores = [bonus / (1 + n) ** 0.5 - cost for n, cost in zip(counts, (1, 2, 4), strict=True)]
        counts[scores.index(max(scores))] += 1
    assert visits(decide(ARMS, 201, action_selection="root-bonus", exploration=3)) == counts


def test_the_heuristic_estimates_plans_and_solves():
    task = thts.loads(TEXT)
    assert thts.estimate(task, [task.initial_state], "goal-count") == [3]
    planner = thts.Planner(task, heuristic="goal-count", trials=1000, seed=0)
    assert planner.decide(task.initial_state).action is not None
    assert thts.solve(task, heuristic="goal-count").value == pytest.approx(4)


def gives_an_int(arm: Arm) -> int:
    return -arm.visits


def lacks_an_annotation(arm) -> float:
    return arm.gain


def gives_nan(arm: Arm) -> float:
    return arm.influence / arm.visits


@pytest.mark.parametrize(
    ("rule", "error", "words"),
    [
        (gives_an_int, TypeError, "gives_an_int must be annotated"),
        (lacks_an_annotation, TypeError, "lacks_an_annotation needs annotations"),
        (gives_nan, thts.InputError, "NaN"),
    ],
)
def test_a_faulty_rule_is_refused(monkeypatch, rule, error, words):
    monkeypatch.setitem(SELECTION_RULES, "faulty", SelectionRule(f"{__name__}:{rule.__name__}"))
    with pytest.raises(error, match=words):
        decide(ARMS, 10, action_selection="faulty")
