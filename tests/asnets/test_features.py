"""Features and slots, against cases worked by hand."""

import pytest

import envs
import thts
from asnets.signature import signature_of
from tests.asnets.oracle import features_of

# The goal takes fetch, then finish; either of two actions gives what fetch needs.
ERRAND = """
(define (domain errand) (:requirements :probabilistic-effects :rewards)
  (:predicates (home) (town) (parcel) (done) (rested) (bike))
  (:action cycle :precondition (and (home) (bike)) :effect (and (town) (not (home))))
  (:action fetch :precondition (town) :effect (probabilistic 0.5 (parcel)))
  (:action finish :precondition (parcel) :effect (done))
  (:action nap :precondition (home) :effect (and (rested) (not (bike))))
  (:action walk :precondition (and (home) (rested)) :effect (and (town) (not (home)))))
(define (problem one) (:domain errand) (:init (home) (bike)) (:goal (done)))
"""


def features(name, atoms, text=ERRAND):
    task = thts.loads(text)
    rows = features_of(task, task.state(atoms), name)
    return {task.action_at(i).name: tuple(row) for i, row in enumerate(rows.tolist())}


def test_relaxed_plan_features_are_applicable_in_the_plan_and_both():
    assert features("relaxed-plan", ["(home)", "(bike)"]) == {
        "cycle": (1, 1, 1),
        "fetch": (0, 1, 0),
        "finish": (0, 1, 0),
        "nap": (1, 0, 0),
        "walk": (0, 0, 0),
    }


def test_lm_cut_features_are_applicable_in_a_cut_alone_and_in_the_last():
    # The cuts are {finish}, {fetch} and {cycle, walk}.
    assert features("lm-cut", ["(home)", "(bike)", "(rested)"]) == {
        "cycle": (1, 1, 0, 1),
        "fetch": (0, 1, 1, 0),
        "finish": (0, 1, 1, 0),
        "nap": (1, 0, 0, 0),
        "walk": (1, 1, 0, 1),
    }


@pytest.mark.parametrize("name", ["relaxed-plan", "lm-cut"])
def test_a_dead_end_has_no_heuristic_marks(name):
    text = ERRAND.replace("(and (home) (rested))", "(and (home) (rested) (bike))")
    rows = features(name, ["(home)"], text)
    assert [action for action, row in rows.items() if row[0]] == ["nap"]
    assert not any(any(row[1:]) for row in rows.values())


@pytest.mark.parametrize("name", ["relaxed-plan", "lm-cut"])
def test_features_ignore_costs(name):
    dear = ERRAND.replace("(bike)) :effect (and", "(bike)) :effect (and (decrease (reward) 50)")
    assert dear != ERRAND
    assert features(name, ["(home)", "(bike)"], dear) == features(name, ["(home)", "(bike)"])


def test_each_distinct_lifted_atom_is_one_slot():
    signature = signature_of(envs.load("tireworld:1").problem.domain)
    assert list(signature) == ["changetire", "move-car"]
    assert [str(slot) for slot in signature["move-car"].slots] == [
        "(not-flattire) as negated effect and precondition",
        "(road ?0 ?1) as precondition",
        "(vehicle-at ?0) as negated effect and precondition",
        "(vehicle-at ?1) as effect",
    ]
