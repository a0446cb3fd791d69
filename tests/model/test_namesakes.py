"""Several schemas with one name."""

import re
from pathlib import Path

import pytest

import asnets
import thts

LIFT = Path(__file__).parents[1] / "faults" / "two-actions-one-name.pddl"
DRIVE = "(:action move :parameters (?x - truck) :effect (driven ?x))"
FLY = "(:action move :parameters (?x - plane) :effect (and (flown ?x) (loud)))"


def fleet(*actions):
    return thts.loads(
        f"""(define (domain d) (:types truck plane - vehicle)
          (:predicates (driven ?x) (flown ?x) (loud)) {" ".join(actions)})
        (define (problem p) (:domain d) (:objects t - truck p - plane)
          (:goal (and (driven t) (flown p))))"""
    )


def test_the_number_of_arguments_tells_them_apart():
    task = thts.load(LIFT)
    assert task.applicable(task.initial_state) == [
        task.action("(press g)"),
        task.action("(press g top)"),
    ]
    assert thts.solve(task).value == 2
    with pytest.raises(thts.InputError, match=re.escape("is (press ?a) or (press ?a ?b).")):
        task.action("(press)")


def test_types_tell_them_apart():
    task = fleet(DRIVE, FLY)
    (flown,) = task.successors(task.initial_state, "(move p)")
    assert task.atoms(flown.state) == ["(flown p)", "(loud)"]
    assert thts.solve(task).value == 2


def test_an_action_that_fits_two_is_refused():
    with pytest.raises(thts.InputError, match=r"\(move t\) fits two actions"):
        fleet(DRIVE, FLY.replace("plane", "vehicle"))


def test_a_checkpoint_has_weights_for_each_in_any_order(tmp_path):
    task, swapped = fleet(DRIVE, FLY), fleet(FLY, DRIVE)
    prior = asnets.untrained_prior(task)
    assert list(prior.architecture.signature) == ["move/plane", "move/truck"]
    prior.save(tmp_path / "fleet.safetensors")
    policy = asnets.load(tmp_path / "fleet.safetensors").policy(swapped)
    assert policy(swapped.initial_state) == prior.policy(task)(task.initial_state)
