"""Probabilities that a program printed from floats."""

import math
import random
from pathlib import Path

import pytest
from pytest import approx

import thts

FAULTS = Path(__file__).parents[1] / "faults"


def outcomes(shares, init=""):
    """The chance of each branch, and under None of no change."""
    branches = " ".join(f"{share} (at n{n})" for n, share in enumerate(shares))
    task = thts.loads(
        f"""(define (domain d) (:constants {" ".join(f"n{n}" for n in range(len(shares)))})
          (:predicates (at ?n) (done)) (:functions (p) (q))
          (:action go :effect (probabilistic {branches})))
        (define (problem p) (:domain d) (:init {init}) (:goal (done)))"""
    )
    successors = task.successors(task.initial_state, "(go)")
    return {next(iter(task.atoms(s.state)), None): s.probability for s in successors}


def test_a_sum_just_past_one_is_read():
    solution = thts.solve(thts.load(FAULTS / "rounded-probabilities.pddl"))
    assert (solution.value, solution.optimal) == (approx(11, abs=1e-9), True)


@pytest.mark.parametrize("form", ["{!r}", "{:.17g}", "{:.15g}", "{:.20f}"])
def test_printed_distributions_leave_nothing_over(form):
    rng = random.Random(0)
    for count in (2, 3, 7, 40) * 5:
        weights = [rng.random() for _ in range(count)]
        shares = [weight / sum(weights) for weight in weights]
        found = outcomes([form.format(share) for share in shares])
        assert list(found.values()) == approx(shares, rel=1e-12)


@pytest.mark.parametrize(
    "shares", [["0.166667"] * 6, ["0.1428571429"] * 7, ["0.9999999999999999"], ["1", "-5.5e-17"]]
)
def test_other_roundings_leave_nothing_over(shares):
    found = outcomes(shares)
    assert None not in found
    assert math.fsum(found.values()) == approx(1, abs=1e-15)


@pytest.mark.parametrize("q", ["0.6666666666666666", "0.6666666666666668"])
def test_a_leftover_written_as_a_difference_is_no_outcome(q):
    init = f"(= (p) 0.3333333333333333) (= (q) {q})"
    assert len(outcomes(["(p)", "(q)", "(- 1 (+ (p) (q)))"], init)) == 2


@pytest.mark.parametrize(
    ("shares", "left"),
    [(["0.999999999"], 1e-9), (["0.5", "0.499999999999"], 1e-12), (["0.33"] * 3, 0.01)],
)
def test_a_deliberate_leftover_stays(shares, left):
    assert outcomes(shares)[None] == approx(left, rel=1e-12, abs=0)


def test_a_tiny_branch_that_is_written_out_stays():
    assert outcomes(["1", "1e-20"])["(at n1)"] == approx(1e-20, abs=0)


@pytest.mark.parametrize("shares", [["0.5", "0.500000001"], ["0.67", "0.34"], ["0.166668"] * 6])
def test_an_excess_that_rounding_cannot_explain_is_refused(shares):
    with pytest.raises(thts.InputError, match="more than 1"):
        outcomes(shares)


def test_rounding_adds_no_start():
    task = thts.loads(
        """(define (domain d) (:predicates (a) (b) (g)) (:action go :effect (g)))
        (define (problem p) (:domain d) (:goal (g))
          (:init (probabilistic 0.3333333333333333 (a) 0.6666666666666666 (b))))"""
    )
    assert len(task.initial_states()) == 2
