"""No nature may break a constraint that links the probabilities of two choices."""

import random
from pathlib import Path
from statistics import fmean

import gymnasium
import numpy as np
import pytest
from pytest import approx

import thts
from thts.adversary import RandomNature

FAULTS = Path(__file__).parent / "faults"
BOTH = "(probabilistic (p) (a)) (probabilistic (q) (b))"
NOT_BOTH = "(or (not (a)) (not (b)))"


def one_step(effect, init, goal=NOT_BOTH):
    return thts.loads(
        f"""(define (domain d) (:predicates (a) (b) (c) (e) (noise ?x) (done))
          (:functions (p) (q) (r))
          (:action go :precondition (not (done)) :effect (and (done) {effect})))
        (define (problem p) (:domain d) (:objects n1 n2 n3 n4 n5 n6 n7 n8) (:init {init})
          (:goal (and (done) {goal})))"""
    )


def chance(nature, task, *atoms):
    successors = nature.successors(task.initial_state, "(go)")
    return sum(s.probability for s in successors if set(atoms) <= set(task.atoms(s.state)))


def goal_chance(task):
    successors = thts.Adversary(task).successors(task.initial_state, "(go)")
    return sum(s.probability for s in successors if task.is_goal(s.state))


@pytest.mark.parametrize("name", ["linked-at-most", "linked-equal"])
def test_the_adversary_reaches_the_worst_case(name):
    task = thts.load(FAULTS / f"{name}.pddl")
    assert chance(thts.Adversary(task), task, "(a)", "(b)") == approx(0.25)


@pytest.mark.parametrize(
    ("effect", "init", "goal", "worst"),
    [
        (BOTH, "(<= (+ p (* 3 q)) 1)", NOT_BOTH, 1 - 1 / 12),
        (BOTH, "(<= (+ p q) 0.4)", "(not (a)) (not (b))", 0.6),
        ("(probabilistic p (a)) (probabilistic (- 1 p) (b))", "(<= 0.1 p 1)", NOT_BOTH, 0.75),
        (
            f"{BOTH} (probabilistic r (c))",
            "(<= (+ p q (* 2 r)) 1)",
            "(or (not (a)) (not (b)) (not (c)))",
            1 - 1 / 54,
        ),
        (
            f"{BOTH} (imprecise (0.2 0.8) (c)) (probabilistic 0.5 (e))",
            "(<= (+ p q) 0.5)",
            "(or (not (a)) (not (b)) (not (c)) (not (e)))",
            1 - 0.025,
        ),
        ("(probabilistic p (and (a) (probabilistic q (b))))", "(<= (+ p q) 1)", NOT_BOTH, 0.75),
    ],
)
def test_the_worst_case_is_found_inside_a_face_or_at_a_corner(effect, init, goal, worst):
    assert goal_chance(one_step(effect, init, goal)) == approx(worst)


@pytest.mark.parametrize("seed", range(10))
def test_the_adversary_is_allowed_and_no_kinder_than_any_point_of_a_grid(seed):
    rng = random.Random(seed)
    weight, limit = rng.choice([0.5, 1, 2]), rng.choice([0.3, 0.8, 1.2])
    costs = [rng.randint(1, 9) for _ in range(4)]
    cases = ["(not (a)) (not (b))", "(a) (not (b))", "(not (a)) (b)", "(a) (b)"]
    charges = (
        f"(when (and {case}) (increase (total-cost) {cost}))"
        for case, cost in zip(cases, costs, strict=True)
    )
    task = thts.loads(
        f"""(define (domain d) (:predicates (a) (b) (done) (g)) (:functions (p) (q))
          (:action go :precondition (not (done)) :effect (and (done) {BOTH}))
          (:action pay :precondition (done) :effect (and (g) {" ".join(charges)})))
        (define (problem p) (:domain d) (:init (<= (+ p (* {weight} q)) {limit})) (:goal (g)))"""
    )

    def cost(p, q):
        return np.dot(costs, [(1 - p) * (1 - q), p * (1 - q), (1 - p) * q, p * q])

    adversary = thts.Adversary(task)
    p, q = chance(adversary, task, "(a)"), chance(adversary, task, "(b)")
    assert p + weight * q <= limit + 1e-9
    assert chance(adversary, task, "(a)", "(b)") == approx(p * q, abs=1e-9)
    grid = np.linspace(0, 1, 41)
    assert cost(p, q) + 1e-5 >= max(
        cost(x, y) for x in grid for y in grid if x + weight * y <= limit
    )


@pytest.mark.parametrize("init", ["(<= (+ p (* 2 q)) 0.5)", "(<= p 0.5) (= p (* 2 q))"])
def test_among_many_outcomes_linked_choices_move_together(init):
    noise = "(forall (?x) (probabilistic 0.5 (noise ?x)))"
    task = one_step(f"{BOTH} {noise}", init, "(not (a))")
    adversary = thts.Adversary(task)
    found = [chance(adversary, task, atom) for atom in ("(a)", "(b)")]
    assert found == approx([0.5, 0 if "+" in init else 0.25])


def test_the_nominal_distribution_gives_a_name_one_value():
    task = one_step("(probabilistic p (a) q (b)) (probabilistic p (c))", "(<= p 1) (<= q 1)")
    assert chance(task, task, "(a)") == approx(chance(task, task, "(c)"))


def random_rates(task, rounds=25, samples=400):
    """For each round, how often (a), (b) and (c) came."""
    nature, rng = RandomNature(task), random.Random(0)
    for _ in range(rounds):
        start = nature.sample_initial(rng)
        seen = [task.atoms(nature.sample(start, "(go)", rng)[0]) for _ in range(samples)]
        yield [fmean(atom in atoms for atoms in seen) for atom in ("(a)", "(b)", "(c)")]


@pytest.mark.parametrize(
    ("effect", "init", "excess"),
    [
        (BOTH, "(<= (+ p q) 1)", lambda a, b, _: a + b - 1),
        (BOTH, "(= (+ p q) 1)", lambda a, b, _: abs(a + b - 1)),
        (BOTH, "(>= p q)", lambda a, b, _: b - a),
        (
            "(probabilistic p (a) q (b)) (probabilistic p (c))",
            "(<= p 1) (<= q 1)",
            lambda a, _, c: abs(a - c),
        ),
        (
            "(probabilistic p (a)) (probabilistic (* 2 p) (b))",
            "(<= p 1)",
            lambda a, b, _: abs(a - b / 2),
        ),
    ],
)
def test_the_random_nature_draws_only_allowed_assignments(effect, init, excess):
    rates = list(random_rates(one_step(effect, init)))
    assert max(excess(*each) for each in rates) < 0.11
    assert np.ptp(rates, axis=0)[0] > 0.25


def test_an_environments_start_and_steps_share_the_assignment():
    task = one_step("(probabilistic q (b))", "(= (+ p q) 1) (probabilistic p (a))")
    env = gymnasium.make_vec("envs:thts/PPDDL-v0", 20_000, problem=task, nature="random")
    env.reset(seed=0)
    won = env.step(np.zeros(20_000, int))[4]["is_success"]
    assert won.mean() == approx(1 - 1 / 6, abs=0.01)  # p is uniform, and q = 1 - p
