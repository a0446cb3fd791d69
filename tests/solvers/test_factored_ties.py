"""The factored solver's adversary keeps to the constraints on named probabilities."""

import pytest

import thts

BOTH = "(probabilistic (p) (a)) (probabilistic (q) (b))"
OPPOSITE = "(probabilistic (p) (a)) (probabilistic (- 1 (p)) (b))"
ALIKE = "(probabilistic (p) (a)) (probabilistic (p) (b))"
CUT_SHORT = "(probabilistic (* 2 (p)) (a)) (probabilistic (p) (b))"
APART = "(when (a) (probabilistic (p) (b))) (when (not (a)) (and (a) (probabilistic (q) (b))))"


def gamble(effect, constraints, is_start):
    """It earns 1, unless the draw makes both (a) and (b) true."""
    start = effect if is_start else "(s)"
    return thts.loads(
        f"""(define (domain d) (:predicates (s) (a) (b)) (:functions (p) (q))
          (:action draw :precondition (s) :effect (and (not (s)) {effect}))
          (:action earn :precondition (and (not (s)) (or (not (a)) (not (b))))
            :effect (and (a) (b) (increase (reward) 1))))
        (define (problem x) (:domain d) (:init {start} {constraints}))"""
    )


@pytest.mark.parametrize("is_start", [False, True])
@pytest.mark.parametrize(
    ("effect", "constraints", "optimum", "bound"),
    [
        (BOTH, "(= (+ (p) (q)) 1)", 0.75, 0.75),
        (BOTH, "(<= (+ (p) (q)) 1)", 0.75, 0.925),
        (BOTH, "(<= 0.1 (p) 0.5) (<= 0.1 (q) 0.8)", 0.6, 0.6),
        (OPPOSITE, "(<= 0.1 (p) 0.3)", 0.79, 0.79),
        (ALIKE, "(<= 0 (p) 0.5)", 0.75, 0.75),
        (CUT_SHORT, "(<= 0 (p) 0.8)", 0.5, 0.875),
    ],
)
def test_the_worst_case_value_is_an_upper_bound(effect, constraints, optimum, bound, is_start):
    task = gamble(effect, constraints, is_start)
    basis = [] if is_start else ["(a) (b)", "(s) (a)", "(s) (b)", "(s) (a) (b)"]
    solution = thts.solve(task, method="factored", discount=0.5, basis=basis)
    values = [solution.value] if is_start else [2 * solution.value]
    values += [2 * q for q in solution.q_values(task.initial_state).values() if not is_start]
    assert optimum - 1e-6 <= min(values) <= max(values) <= bound + 1e-6


def test_tied_choices_that_never_happen_together_stay_free():
    task = gamble(APART, "(<= (+ (p) (q)) 0.6)", False)
    assert thts.solve(task, method="factored", discount=0.5).value == pytest.approx(0.5 * 0.4)
