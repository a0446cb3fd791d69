"""One module and one line of registration make a heuristic available everywhere."""

import pytest

import thts
from thts.heuristics import HEURISTICS, Heuristic

TEXT = """
(define (domain lamps) (:predicates (a) (b) (covered))
  (:action light-a :effect (probabilistic 0.5 (a)))
  (:action light-b :precondition (a) :effect (b))
  (:action uncover :effect (not (covered))))
(define (problem all) (:domain lamps) (:init (covered)) (:goal (and (a) (b) (not (covered)))))
"""


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    heuristic = Heuristic("tests.heuristics.goal_count", admissible=True)
    monkeypatch.setitem(HEURISTICS, "goal-count", heuristic)


def test_it_estimates_plans_and_solves():
    task = thts.loads(TEXT)
    assert thts.estimate(task, [task.initial_state], "goal-count") == [3]
    planner = thts.Planner(task, heuristic="goal-count", trials=1000, seed=0)
    assert planner.decide(task.initial_state).action is not None
    assert thts.solve(task, heuristic="goal-count").value == pytest.approx(4)
