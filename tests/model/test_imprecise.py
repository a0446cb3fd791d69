import random
import re
import warnings
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.stats import binomtest

import thts
from thts import Change, Context, InputError, Operator
from thts.model.description import describe
from thts.ppddl import PPDDLWarning

pytestmark = pytest.mark.filterwarnings("error::thts.ppddl.PPDDLWarning")


def one_step(effect, init="", goal="(a)", **options):
    return thts.loads(
        f"""(define (domain d) (:requirements :imprecise :non-deterministic)
          (:predicates (a) (b) (c) (d) (e) (done)) (:functions (p) (q) (r) (s) (t) (each ?x))
          (:action go :precondition (not (done)) :effect (and (done) {effect})))
        (define (problem p) (:domain d) (:objects x y) (:init {init}) (:goal {goal}))""",
        **options,
    )


def bounds(task):
    """Of each branch of the first choice, by what it adds."""
    choice = describe(task, task.action("(go)")).choices[0]
    return {"".join(part.adds): approx((share.lower, share.upper)) for share, part in choice}


def chances(task):
    return approx([thts.solve(task, nature=n).goal_probability for n in ("worst", "best")])


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ("(imprecise (0.4 1) (a))", {"(a)": (0.4, 1), "": (0, 0.6)}),
        ("(imprecise (0.6 0.9) (a) (0.1 0.4) (b))", {"(a)": (0.6, 0.9), "(b)": (0.1, 0.4)}),
        (
            "(imprecise (.1 .2) (a) (1/5 0.3) (b))",
            {"(a)": (0.1, 0.2), "(b)": (0.2, 0.3), "": (0.5, 0.7)},
        ),
        (
            "(imprecise (0.4 0.6) (a) (0.3 0.5) (b) (0 0.1) (and))",
            {"(a)": (0.4, 0.6), "(b)": (0.3, 0.5), "": (0, 0.1)},
        ),
        ("(imprecise 0.5 (a) (0 0.1) (b))", {"(a)": (0.5, 0.5), "(b)": (0, 0.1), "": (0.4, 0.5)}),
        ("(imprecise ((p) (* 2 (p))) (a))", {"(a)": (0.2, 0.4), "": (0.6, 0.8)}),
        ("(imprecise (p 1) (a))", {"(a)": (0.2, 1), "": (0, 0.8)}),
        ("(oneof (a) (b) (and))", {"(a)": (0, 1), "(b)": (0, 1), "": (0, 1)}),
    ],
)
def test_intervals_are_read_as_exhaustive_only_if_they_can_be(effect, expected):
    assert bounds(one_step(effect, "(= (p) 0.2)")) == expected


def test_a_predicate_may_be_called_oneof():
    task = thts.loads(
        "(define (domain d) (:predicates (oneof)) (:action go :effect (oneof)))",
        "(define (problem p) (:domain d) (:goal (oneof)))",
    )
    assert (task.imprecise, thts.solve(task).value) == (False, 1)


@pytest.mark.parametrize(
    ("effect", "init", "options", "message"),
    [
        ("(imprecise (0.1 0.9) (a) (0.3 0.5) (b))", "", {}, "keeps it within (0.5 0.7)"),
        ("(imprecise (0 0.5) (a) (1 1) (b))", "", {}, "(0 0.5) can never be reached"),
        ("(imprecise (0.2 0.3) (a) (0.1 0.2) (and))", "", {}, "no change is likelier"),
        ("(probabilistic 0.96 (a))", "", {"widen": 0.05}, "lower bound of 0.04 to 0"),
        ("(probabilistic (p) (a))", "(<= 0.1 p 0.9) (<= (+ p q) 0.5)", {}, "within (0.1 0.5)"),
    ],
)
def test_doubtful_bounds_get_one_warning(effect, init, options, message):
    with pytest.warns(PPDDLWarning, match=re.escape(message)) as caught:
        one_step(effect, init, **options)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("effect", "init", "message"),
    [
        ("(imprecise ((p) 1) (a) ((p) 1) (b))", "(= (p) 0.6)", "lower bounds add up to 1.2"),
        ("(probabilistic (p) (a))", "(<= 0.6 (p) 0.5)", "cannot be met"),
        ("(probabilistic (p) (a))", "(= (p) 0.6) (<= (p) 0.5)", "cannot be met"),
        ("(probabilistic (p) (a))", "(>= (+ p q) 1.5) (<= (+ p q) 1)", "No values of the named"),
        ("(probabilistic (p) (a) 0.5 (b))", "(>= (p) 0.6)", "No value of (p) within"),
        ("(probabilistic (p) (a) (q) (b))", "(>= p 0.6) (>= q 0.6)", "No distribution fits"),
        ("(probabilistic (p) (a) (q) (b))", "(>= (+ p q) 1.1)", "No values of the named"),
        ("(probabilistic (* (p) (q)) (a))", "(<= p 1) (<= q 1)", "not linear"),
        ("(probabilistic (p) (a))", "(<= (* p q) 0.5)", "not linear"),
        ("(probabilistic (p) (a))", "(< (p) 0.5)", 'Write "<="'),
        ("(probabilistic (p) (a) (q) (b))", "(<= (p) 0.5)", "(q) has no value"),
        ("(imprecise ((p) 1) (a))", "(<= (p) 0.5)", "(p) has constraints and no value"),
        ("(decrease (reward) (p))", "(<= (p) 0.5)", "(p) has constraints and no value"),
    ],
)
def test_an_empty_or_unreadable_set_is_refused_at_its_line(effect, init, message):
    with pytest.raises(thts.ppddl.PPDDLError, match=re.escape(message)):
        one_step(effect, init)


def test_widening_keeps_certainties_and_the_nominal_probabilities():
    effect = "(probabilistic 0.2 (a) 0 (c) 0.7 (b)) (probabilistic 1 (d))"
    task = one_step(effect, widen=0.05)
    assert bounds(task) == {"(a)": (0.15, 0.25), "(b)": (0.65, 0.75), "": (0.05, 0.15)}
    assert [s.probability for s in task.successors(task.initial_state, "(go)")] == [0.2, 0.7, 0.1]
    assert thts.solve(task, nature="nominal").goal_probability == approx(0.2)
    assert task.replace(goal="(d)").imprecise
    assert not task.replace(widen=0).imprecise


@pytest.mark.parametrize("widen", [-0.1, 2, float("nan"), "0.1"])
def test_a_bad_margin_is_refused(widen):
    with pytest.raises(InputError, match="widen must"):
        one_step("(a)", widen=widen)


@pytest.mark.parametrize("seed", range(25))
def test_named_probabilities_reach_what_a_linear_program_does(seed):
    rng, names = random.Random(seed), "pqrst"
    rows = [[rng.choice([-2, -1, 0, 1, 1, 3]) for _ in names] for _ in range(rng.randint(0, 3))]
    limits = [round(0.1 * sum(row) + rng.choice([0, 0.05, 0.2]), 2) for row in rows]
    shares = [[rng.choice([0, 0, 0.5, 1]) for _ in names] for _ in range(rng.randint(1, 3))]
    costs = [rng.randint(1, 9) for _ in shares]

    def total(row):
        return f"(+ {' '.join(f'(* {w} ({name}))' for w, name in zip(row, names, strict=True))})"

    init = [f"(<= ({name}) 0.4)" for name in names]
    init += [f"(<= {total(row)} {limit})" for row, limit in zip(rows, limits, strict=True)]
    branches = (f"{total(r)} (decrease (reward) {c})" for r, c in zip(shares, costs, strict=True))
    with warnings.catch_warnings(action="ignore"):
        task = one_step(f"(probabilistic {' '.join(branches)})", " ".join(init), "(done)")
    values = []
    for nature, sign in (("worst", -1), ("best", 1)):
        gains, valid = sign * np.dot(costs, shares), np.sum(shares, 0)
        values.append(sign * linprog(gains, [*rows, valid], [*limits, 1], bounds=(0, 0.4)).fun)
        solution = thts.solve(task, nature=nature)
        assert (solution.optimal, solution.value) == (True, approx(values[-1], abs=1e-9))
    assert values[1] - 1e-9 <= thts.solve(task, nature="nominal").value <= values[0] + 1e-9


def test_constraints_that_tie_two_effects_give_a_safe_bound_and_no_proof():
    task = one_step(
        "(probabilistic (p) (a)) (probabilistic (q) (b))",
        "(<= (+ p q) 0.4)",
        "(and (done) (not (a)) (not (b)))",
    )
    solution = thts.solve(task)
    assert (solution.optimal, solution.stopped_by) == (False, "bound")
    assert solution.goal_probability == approx(0.36)
    low, high = solution.goal_probability_bounds
    assert low <= 0.6 <= high
    assert not thts.Planner(task).decide(task.initial_state).optimal
    nominal = [choice[0][0].nominal for choice in describe(task, task.action("(go)")).choices]
    assert 0 < sum(nominal) <= 0.4


def test_tied_effects_that_never_happen_together_are_exact():
    effect = "(when (b) (probabilistic (p) (a))) (when (not (b)) (probabilistic (q) (a))) (b)"
    solution = thts.solve(one_step(effect, "(>= q 0.1) (<= (+ p q) 0.4)"))
    assert (solution.optimal, solution.goal_probability) == (True, approx(0.1))


def test_replace_sets_named_probabilities_and_keeps_the_constraints_between_them():
    task = one_step("(probabilistic (p) (a) (q) (b))", "(<= 0.1 p 0.3) (<= (+ p q) 0.5)")
    assert chances(task) == [0.1, 0.3]
    assert chances(task.replace(probabilities={"p": (0.2, 0.5)})) == [0.2, 0.5]
    assert chances(task.replace(probabilities={"(P)": [0, 1], "q": 0.4})) == [0, 0.1]
    assert chances(task.replace(init=["(b)"])) == [0.1, 0.3]
    fixed = task.replace(probabilities={"p": 0.25, "q": 0})
    assert not fixed.imprecise
    assert chances(fixed.replace(probabilities={"p": (0.1, 0.2)})) == [0.1, 0.2]


def test_a_bare_function_stands_for_all_its_terms():
    effect = "(forall (?x) (probabilistic (each ?x) (a)))"
    task = one_step(effect, "(= (each x) 0.5) (<= (each y) 0.5)")
    assert chances(task.replace(probabilities={"each": (0.1, 0.2)})) == [0.19, 0.36]
    assert chances(task.replace(probabilities={"(each y)": 0})) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        ({"pp": 0.1}, 'Did you mean "p"'),
        ({"(each z)": 0.1}, 'Unknown object "z"'),
        ({"p": (0.3, 0.2)}, "the lower bound first"),
        ({"p": 1.5}, "between 0 and 1"),
        ({"p": (0.1, 0.2, 0.3)}, "a number or a pair"),
        ({"p": "0.1"}, "finite number"),
        ({"p": 0.9}, "cannot be met"),
        ([("p", 0.1)], "Give probabilities as"),
    ],
)
def test_bad_probabilities_are_refused(probabilities, message):
    task = one_step("(probabilistic (p) (a))", "(<= (+ p q) 0.5)")
    with pytest.raises(InputError, match=re.escape(message)):
        task.replace(probabilities=probabilities)


@pytest.mark.parametrize(("seen", "total"), [(0, 10), (3, 50), (50, 50), (700, 1000)])
def test_counts_of_two_outcomes_give_the_exact_binomial_interval(seen, total):
    found = thts.intervals_from_counts({"yes": seen, "no": total - seen}, 0.9)
    assert found["yes"] == approx(binomtest(seen, total).proportion_ci(0.9), abs=2e-9)
    context = Context([], [Change(found["yes"], add="(a)"), Change(found["no"], add="(b)")])
    task = thts.build_domain([Operator("go", [context])]).task(goal="(a)")
    assert bounds(task) == {"(a)": found["yes"], "(b)": found["no"]}


def test_intervals_of_several_outcomes_hold_together():
    rng, truth = np.random.default_rng(0), [0.5, 0.3, 0.15, 0.05]
    held = 0
    for counts in rng.multinomial(60, truth, 500):
        found = thts.intervals_from_counts(dict(enumerate(counts)), 0.8).values()
        held += all(low <= p <= high for p, (low, high) in zip(truth, found, strict=True))
    assert 400 <= held < 490


@pytest.mark.parametrize("counts", [{"a": 3}, {"a": -1, "b": 2}, {"a": 0.5, "b": 0.5}, [1, 2]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError, match="two or more outcomes"):
        thts.intervals_from_counts(counts)


def test_an_operators_intervals_must_hold_a_distribution():
    context = Context([], [Change((0.2, 0.4), add="(a)"), Change(0.5)])
    with pytest.raises(InputError, match='"go", context 1: No distribution fits'):
        thts.build_domain([Operator("go", [context])])


def test_nature_picks_an_imprecise_start():
    task = one_step("(when (b) (probabilistic 0.5 (a)))", "(imprecise (0.2 0.6) (b)) (oneof c d)")
    assert chances(task) == [0.1, 0.3]
    assert sum(share for share, _ in thts.solve(task).starts()) == approx(1)
    adversary, rng = thts.Adversary(task), random.Random(0)
    lucky = sum("(b)" in task.atoms(adversary.sample_initial(rng)) for _ in range(2000))
    assert lucky / 2000 == approx(0.2, abs=0.03)


@pytest.mark.parametrize("count", [3, 5])
def test_parity_of_many_effects_is_exact(count):
    atoms = "abcde"[:count]
    odd = [bits for bits in product((0, 1), repeat=count) if sum(bits) % 2]
    literals = [
        [f"({a})" if b else f"(not ({a}))" for a, b in zip(atoms, bits, strict=True)]
        for bits in odd
    ]
    goal = f"(or {' '.join('(and ' + ' '.join(each) + ')' for each in literals)})"
    task = one_step(" ".join(f"(imprecise (0.1 0.9) ({atom}))" for atom in atoms), goal=goal)
    assert chances(task) == [(1 - 0.8**count) / 2, (1 + 0.8**count) / 2]


def test_a_choice_of_many_branches_is_exact():
    branches = " ".join(f"(0.01 0.05) (decrease (reward) {cost})" for cost in range(1, 41))
    solution = thts.solve(one_step(f"(imprecise {branches})", goal="(done)"))
    expected = 0.01 * sum(range(1, 41)) + 0.04 * sum(range(26, 41))
    assert (solution.optimal, solution.value) == (True, approx(expected))


@pytest.mark.parametrize("order", ["pqr", "rpq"])
def test_the_nominal_distribution_of_linked_names_is_central(order):
    effect = "(probabilistic ({}) (a) ({}) (b) ({}) (c))".format(*order)
    task = one_step(effect, "(= (+ p q r) 1)")
    assert [s.probability for s in task.successors(task.initial_state, "(go)")] == approx(
        [1 / 3] * 3
    )


@pytest.mark.parametrize("init", ["(= (+ p q r) 1)", "(= p 0.2) (= q 0.3) (= r 0.5)"])
def test_floats_that_add_up_to_one_are_a_distribution(init):
    task = one_step("(probabilistic (p) (a) (q) (b) (r) (c))", init)
    for shares in np.random.default_rng(0).dirichlet([1, 1, 1], 20):
        given = task.replace(probabilities=dict(zip("pqr", shares, strict=True)))
        successors = given.successors(given.initial_state, "(go)")
        assert [each.probability for each in successors] == approx(shares)


@pytest.mark.parametrize("pair", [(0.7, 0.7), (0.7, 0.9), (0.123456789123, 0.123456789123)])
def test_an_interval_and_its_complement_in_floats_fit(pair):
    changes = [Change(pair, add="(a)"), Change((1 - pair[1], 1 - pair[0]), add="(b)")]
    task = thts.build_domain([Operator("go", [Context([], changes)])]).task(goal="(a)")
    assert bounds(task)["(a)"] == pair


def test_a_term_wins_over_its_bare_function():
    task = one_step("(forall (?x) (probabilistic (each ?x) (a)))", "(= (each x) 1) (= (each y) 1)")
    assert chances(task.replace(probabilities={"(each x)": 0.5, "each": 0})) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("effect", "init", "chance"),
    [
        ("(probabilistic (p) (a)) (probabilistic (- 1 p) (b))", "(<= 0.1 p 0.4)", 0.1 * 0.9),
        ("(probabilistic (p) (a)) (probabilistic (q) (b))", "(= (+ p q) 0.6)", 0.4),
    ],
)
def test_the_adversary_keeps_to_constraints_that_tie_effects(effect, init, chance):
    task = one_step(effect, init, "(and (done) (not (a)) (not (b)))")
    successors = thts.Adversary(task).successors(task.initial_state, "(go)")
    assert sum(s.probability for s in successors if task.is_goal(s.state)) == approx(chance)
