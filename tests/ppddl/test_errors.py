"""In these texts, "^" stands just before the place that the error must point at."""

import pickle
import re

import pytest

from thts.errors import InputError
from thts.ppddl import PPDDLError, PPDDLWarning, read_text
from thts.ppddl.source import MAX_CHARACTERS
from thts.ppddl.syntax import MAX_NESTING


def text_with(domain="", keys="", problem="", objects="a - block t - table"):
    return f"""; a comment (with a bracket
        (define (domain d) (:types block table) (:constants base - block)
          (:predicates (p) (on ?a ?b - block)) (:functions (weight ?b - block)) {domain}
          (:action act :parameters (?x - block ?t - table) ; another)
            {keys}))
        (define (problem one) (:domain d) (:objects {objects})
          {problem})"""


def assert_refused(marked, message):
    lines = marked[: marked.index("^")].split("\n")
    with pytest.raises(PPDDLError, match=re.escape(message)) as caught:
        read_text(marked.replace("^", "")).problem()
    assert (caught.value.line, caught.value.column) == (len(lines), len(lines[-1]) + 1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (":precondition (^onn ?x ?x)", 'Did you mean "on"'),
        (":precondition (^on ?x)", "takes 2 arguments, not 1"),
        (":precondition (and ^on ?x ?x)", "needs brackets"),
        (":precondition (on ?x ^?y)", 'Unknown variable "?y"'),
        (":precondition (on ?x ^x)", 'write "?x"'),
        (":precondition (on ?x ^?t)", 'has type "table"'),
        (":precondition (on ?x ^(p))", "an object or a variable"),
        (":precondition (not (p) ^(p))", "(not CONDITION)"),
        (":precondition (imply (p)^)", "Too little"),
        (":precondition (forall ^?y (p))", "a list of variables"),
        (":precondition (exists (?y - ^blok) (p))", 'Did you mean "block"'),
        (":precondition (exists (?y ^?y) (p))", "twice"),
        (":precondition (exists (?y - block ^- table) (p))", "no names"),
        (":precondition (^when (p) (p))", "not allowed"),
        (":precondition (^> (weight ?x) 1)", "Numeric state"),
        (":precondition (^= (weight ?x) 1)", "Numeric state"),
        (":effect (^or (p) (p))", "not allowed"),
        (":effect (^= ?x ?x)", "not allowed"),
        (":effect (not (^and (p)))", "not allowed"),
        (":effect (when (p) (p) ^(p))", "Too much"),
        (":effect (^probablistic 1 (p))", 'Did you mean "probabilistic"'),
        (":effect (^probabilistic 2/3 (p) 1/2 (p))", "more than 1"),
        (":effect (probabilistic ^-0.1 (p))", "below 0"),
        (":effect (probabilistic ^1/0 (p))", "divides by zero"),
        (":precondition (exists (?y ^\u2013 block) (p))", "U+2013, en dash"),
        (":effect (decrease (reward) ^\u22121)", "U+2212, minus sign"),
        (":effect (probabilistic ^0,5 (p))", "Expected a probability"),
        (":effect (probabilistic ^1e-999999999 (p))", "Expected a probability"),
        (":effect (probabilistic 0.5 (p) ^(p))", "Expected a probability"),
        (":effect (probabilistic 0.5^)", "Expected the effect"),
        (":effect (probabilistic (weight ?x) (p) ^(- 1 2) (p))", "below 0"),
        (":effect (^probabilistic 1 (p) 2e-12 (p))", "up to 1.000000000002"),
        (":effect (probabilistic (^wieght ?x) (p))", 'Did you mean "weight"'),
        (":effect (probabilistic (- 1 ^(reward)) (p))", "Numeric state"),
        (":effect (probabilistic (- 1 0 ^0) (p))", "(- AMOUNT AMOUNT)"),
        (":effect (probabilistic (* 1^) (p))", "(* AMOUNT AMOUNT)"),
        (":effect (probabilistic (^/ 1 0) (p))", "divides by zero"),
        (":precondition (^oneof (p) (p))", '"oneof" is not allowed in this place'),
        (":effect (oneof^)", "Expected an effect"),
        (":effect (imprecise ^(0.6 0.5) (p))", "(0.6 0.5) has its bounds reversed"),
        (":effect (imprecise (0 0) (p) ^(0.5 1.1) (p))", "must lie between 0 and 1"),
        (":effect (^imprecise (0.6 1) (p) (0.5 1) (p))", "lower bounds add up to 1.1"),
        (":effect (imprecise ^(0.1 0.2 0.3) (p))", "Expected an interval such as"),
        (":effect (imprecise ^(p) (p))", "Expected an interval such as"),
        (":effect (imprecise (0.1 0.2)^)", "the effect that has this probability"),
        (":effect (probabilistic ^(0.1 0.2) (p))", 'write "imprecise"'),
        (":effect (increase ^(weight ?x) 1)", "Numeric state"),
        (":effect (^assign (weight ?x) 1)", "Numeric state"),
        (":effect (increase (reward) ^(reward))", "Numeric state"),
        (":effect (decrease (reward) (^* 1e99 1e99))", "too many digits"),
        (":effect (decrease (reward) (^wieght ?x))", 'Did you mean "weight"'),
        ("^:effects (p)", 'Did you mean ":effect"'),
        (":effect (p) ^:effect (p)", "already has"),
        (":effect (p) ^(p)", "(and ...)"),
        ("^:precondition :effect (p)", "no value"),
        (":precondition (and (p) ^:effect (p)", '")" is missing'),
        (":precondition (p)) ^:effect (p)", '")" too many'),
    ],
)
def test_a_mistake_in_an_action_is_pointed_at(keys, message):
    assert_refused(text_with(keys=keys), message)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("(^:durative-action fly)", "Durative actions"),
        ("(^:derived (p) (p))", "Derived predicates"),
        ("(^:constraints (p))", "Constraints"),
        ("(^:actoin fly)", 'Did you mean ":action"'),
        ("(^:predicates (q))", "already"),
        ("(:action fly) (:action ^FLY)", "already an action"),
    ],
)
def test_a_section_of_a_domain_is_never_skipped(section, message):
    assert_refused(text_with(domain=section), message)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("(:init (on a ^bse))", 'Did you mean "base"'),
        ("(:init (on a ^t))", 'needs "block"'),
        ("(:init (p) ^(not (p)))", "both true and false"),
        ("(:init (^probabilistic 0.5 (p) 0.6 (p)))", "more than 1"),
        ("(:init (p) (probabilistic 0.5 ^(not (p))))", "both true and false"),
        ("(:init ^(not (p)) (probabilistic 0.5 (p)))", "both true and false"),
        ("(:init (probabilistic 0.5 (^= (weight a) 1)))", "Numeric state"),
        ("(:init (^unknown (p)))", '("unknown") are not supported'),
        ("(:goal-reward ^(weight a))", "(weight a) has no value"),
        ("(:init (^at 10 (p)))", "Timed initial literals"),
        ("(:init (= (weight a) 1) (= (weight a) ^2))", "already has the value 1"),
        ("(:init (= (total-cost) ^5))", "start at 0"),
        ("(:goal (p) ^(p))", "(and ...)"),
        ("(:goal (on a ^?x))", "Unknown variable"),
        ("(:metric ^minimize (reward))", ":metric"),
        ("(:metric ^minimize (+ (total-cost) 1))", ":metric"),
        ("(:metric minimize ^(total-time))", "without a :goal"),
        ("(^:constraints (p))", "Constraints"),
        ("(^:horizon 40)", "Unknown section"),
    ],
)
def test_a_mistake_in_a_problem_is_pointed_at(section, message):
    assert_refused(text_with(problem=section), message)


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ("^a, b - block", "object's name"),
        ("^a\u200b - block", r'not "a\u200b"'),
        ("a ^b- block", "Put a space"),
        ("a -^", "Expected a type"),
        ("a - block ^a - table", "already declared"),
        ("^base - table", "already declared"),
    ],
)
def test_a_mistake_in_the_objects_is_pointed_at(objects, message):
    assert_refused(text_with(objects=objects), message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("^(define (domain d)", "never closed"),
        ("(define (domain d))^)", "closes nothing"),
        ("^hello", "Expected (define ...)"),
        ("(define (domain d)) (define (problem p) (:domain ^e))", 'for the domain "e", not "d"'),
        ("(define (problem p) (:domain ^e))", "was not given"),
        ("(define (domain d)) (define (domain ^d) (:types t))", "a different domain"),
        ("(define (domain d) (:types ^a - b b - a)) (define (problem p))", "own supertype"),
        ("(define (domain d) (:functions (f) - ^object)) (define (problem p))", "Object fluents"),
        ("(" * MAX_NESTING + "^" + "(" * 100_000, f"the limit, {MAX_NESTING}"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_in_the_outline_is_pointed_at(text, message):
    assert_refused(text, message)


def test_the_deepest_nesting_allowed_is_read():
    depth = MAX_NESTING - 3
    text = text_with(keys=":effect " + "(probabilistic 1 " * depth + "(p)" + ")" * depth)
    assert read_text(text, text).problem() == read_text(text).problem()


def test_text_past_the_size_limit_is_refused():
    with pytest.raises(InputError, match="the limit is 8,000,000"):
        read_text(" " * (MAX_CHARACTERS + 1))


def test_a_long_line_is_clipped_round_the_caret_and_the_error_survives_pickling():
    atoms = "\t(on a a)" * 500
    with pytest.raises(PPDDLError) as caught:
        read_text(text_with(problem=f"(:init {atoms} (Oops) {atoms})")).problem()
    heading, excerpt, caret = str(pickle.loads(pickle.dumps(caught.value))).split("\n")
    assert heading.startswith("<text>:7:")
    assert len(excerpt) < 120
    assert excerpt[caret.index("^") :].startswith("Oops")


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"objects": "a a - block"}, "declared twice"),
        ({"objects": "base - block"}, "declared twice"),
        ({"objects": "a - block - table"}, "no names"),
        ({"domain": "(:requirements :typign)"}, 'Did you mean ":typing"'),
        ({"keys": ":effect (forall (?y) (on ?y ?x))"}, 'has type "object"'),
        ({"domain": "(:requirements :odd)", "objects": "a a a"}, "not shown: 2"),
    ],
)
def test_harmless_slips_load_with_one_warning(slip, message):
    with pytest.warns(PPDDLWarning, match=message) as caught:
        problem = read_text(text_with(**slip)).problem()
    assert len(caught) == 1
    assert "base" not in problem.objects
