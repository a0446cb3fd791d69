"""What each construct is read as."""

from fractions import Fraction

import pytest

from thts.ppddl import read_text
from thts.ppddl.lifted import (
    And,
    Arithmetic,
    Atom,
    Choice,
    Cost,
    Exists,
    Forall,
    ForEach,
    Literal,
    Or,
    Schema,
    Together,
    Variable,
    When,
)

pytestmark = pytest.mark.filterwarnings("error::thts.ppddl.PPDDLWarning")

DECLARATIONS = """
    (:types block) (:constants base - block)
    (:predicates (p) (q) (on ?a ?b - block))
    (:functions (weight ?b - block) (fee) - number (total-cost) -number)
"""
X = Variable("?x", ("block",))


def domain(body):
    return read_text(f"(define (domain d) {body})").domain()


def problem(body):
    text = f"(define (domain d) {DECLARATIONS}) (define (problem one) (:domain d) {body})"
    return read_text(text).problem()


def schema(keys):
    return domain(f"{DECLARATIONS} (:action act :parameters (?x - block) {keys})").schemas[0]


def yes(name, *arguments):
    return Literal(Atom(name, arguments))


def no(name, *arguments):
    return Literal(Atom(name, arguments), positive=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("()", And()),
        ("p", yes("p")),
        ("(on ?x?x)", yes("on", "?x", "?x")),
        ("(not (not (p)))", yes("p")),
        ("(not (= ?x base))", no("=", "?x", "base")),
        ("(and (p) (and (q)))", And((yes("p"), yes("q")))),
        ("(not (and (p) (q)))", Or((no("p"), no("q")))),
        ("(not (or (p) (not q)))", And((no("p"), yes("q")))),
        ("(not (and))", Or()),
        ("(imply (p) (q))", Or((no("p"), yes("q")))),
        ("(not (imply (p) (q)))", And((yes("p"), no("q")))),
        ("(not (forall (?y) (p)))", Exists((Variable("?y", ("object",)),), no("p"))),
        ("(not (exists (?y) (p)))", Forall((Variable("?y", ("object",)),), no("p"))),
    ],
)
def test_conditions_come_out_in_negation_normal_form(text, expected):
    assert schema(f":precondition {text}").precondition == expected


def test_a_shadowing_variable_is_renamed_within_its_scope_only():
    inner = "(forall (?x - block) (when (exists (?x - block) (on ?x base)) (on ?x ?x)))"
    once, twice = X._replace(name="?x'"), X._replace(name="?x''")
    body = When(Exists((twice,), yes("on", "?x''", "base")), yes("on", "?x'", "?x'"))
    assert schema(f":effect (and {inner} (on ?x ?x))").effect == Together(
        (ForEach((once,), body), yes("on", "?x", "?x"))
    )


def test_effects_nest_in_any_order_and_keep_impossible_branches():
    text = "(probabilistic 0 (q) 1/3 (when (p) (forall (?y - block) (probabilistic 1 (not q)))))"
    each = ForEach((X._replace(name="?y"),), Choice(((1, no("q")),)))
    expected = Choice(((0, yes("q")), (Fraction(1, 3), When(yes("p"), each))))
    assert schema(f":effect {text}").effect == expected


@pytest.mark.parametrize(
    ("text", "value"),
    [("2/5", "2/5"), (".25", "1/4"), ("1.", "1"), ("0.1", "1/10"), ("1E-05", "1/100000")],
)
def test_probabilities_are_exact(text, value):
    assert schema(f":effect (probabilistic {text} (p))").effect.branches[0][0] == Fraction(value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(increase (total-cost) 3)", Cost(Fraction(3), "total-cost")),
        ("(decrease (reward) 2.5)", Cost(Fraction(5, 2), "reward")),
        ("(decrease reward 10)", Cost(Fraction(10), "reward")),
        ("(increase reward 10)", Cost(Fraction(-10), "reward")),
        ("(increase (reward) -1)", Cost(Fraction(1), "reward")),
        ("(increase (reward) (- (/ (+ 1 2 3) (* 2 2))))", Cost(Fraction(3, 2), "reward")),
        ("(increase (total-cost) (weight ?x))", Cost(Atom("weight", ("?x",)), "total-cost")),
        ("(increase (reward) fee)", Cost(Arithmetic("-", (0, Atom("fee", ()))), "reward")),
    ],
)
def test_costs_are_positive_and_rewards_negative(text, expected):
    assert schema(f":effect {text}").effect == expected


def test_every_key_of_an_action_is_optional():
    assert domain("(:action wait)").schemas == (Schema("wait", (), And(), Together()),)


def test_a_type_lies_under_every_type_named_after_its_dashes():
    supertypes = domain("(:types car bus -vehicle vehicle - thing car - toy object)").supertypes
    assert supertypes["car"] == {"car", "vehicle", "thing", "toy", "object"}
    assert supertypes["thing"] == {"thing", "object"}
    assert supertypes["object"] == {"object"}


def test_either_admits_each_of_its_types():
    read = domain(
        "(:types a b) (:constants c - b) (:predicates (p ?x - (either a b)))"
        "(:action act :parameters (?x - a) :effect (and (p ?x) (p c)))"
    )
    assert read.predicates["p"] == (Variable("?x", ("a", "b")),)


def test_a_predicate_may_share_its_name_with_a_numeric_effect():
    read = domain("(:predicates (assign) (increase)) (:action a :effect (and (assign) (increase)))")
    assert read.schemas[0].effect == Together((yes("assign"), yes("increase")))


def test_the_initial_state_keeps_its_order_and_drops_repeats_and_false_atoms():
    read = problem("(:objects a - block) (:init (q) (on a base) (not (p)) q (and (on a a)))")
    assert [str(atom) for atom in read.init] == ["(q)", "(on a base)", "(on a a)"]
    assert read.objects == {"a": ("block",)}
    assert read.goal is None


def test_choices_in_the_initial_state_nest_and_their_branches_may_disagree():
    read = problem("(:init (q) (probabilistic fee (not (p)) 1/4 (and p (probabilistic 1/2 q))))")
    inner = Choice(((0.5, Together((yes("q"),))),))
    branches = (Atom("fee", ()), Together()), (0.25, Together((yes("p"), inner)))
    assert (read.init, read.init_choices) == ((Atom("q", ()),), (Choice(branches),))


def test_only_static_functions_have_values():
    read = problem(
        "(:init (= (total-cost) 0) (= (weight base) 1.5) (= fee 2))"
        "(:goal-reward 5) (:metric minimize (total-cost))"
    )
    assert read.function_values == {Atom("weight", ("base",)): 1.5, Atom("fee", ()): 2}
    assert list(read.domain.functions) == ["weight", "fee"]
