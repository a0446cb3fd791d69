"""Problems and states given in Python."""

from dataclasses import replace

import pytest

from thts.errors import InputError
from thts.ppddl import make_problem, read_atoms, read_text
from thts.ppddl.lifted import And, Atom

BASE = read_text("""
    (define (domain d) (:types block) (:constants base - block)
      (:predicates (free) (seen ?x) (on ?a ?b - block)) (:functions (weight ?b - block)))
    (define (problem one) (:domain d) (:objects a b c - block)
      (:init (on a base) (= (weight b) 3))
      (:goal (and (free) (exists (?x - block) (not (= ?x c))))))
""").problem()
BLOCKS = dict.fromkeys("abc", "block")


def changed(**parts):
    return make_problem(BASE.domain, base=BASE, **parts)


def test_a_problem_made_in_python_equals_the_one_in_a_file():
    made = make_problem(
        BASE.domain,
        objects={"A": "Block", "b": "block", "c": "block", "base": "block"},
        init=iter(["(ON a  base)", "(= (weight b) 3)"]),
        goal=["(free)", "(exists (?x - block) (not (= ?x c)))"],
    )
    assert replace(made, name="one") == BASE


def test_listed_objects_are_untyped_and_a_set_is_sorted():
    made = make_problem(BASE.domain, objects=set("qponm"), init=["(seen m)"])
    assert list(made.objects.items()) == [(name, ("object",)) for name in "mnopq"]
    assert made.goal is None


def test_a_given_part_replaces_the_old_one_whole():
    assert changed() == BASE
    assert changed(init=[]) == replace(BASE, init=())
    assert changed(goal=[]) == replace(BASE, goal=And())
    assert changed(objects=BLOCKS | {"d": "block"}).init == BASE.init


def test_one_string_is_read_as_text():
    assert changed(init="(free) (on a b)") == changed(init=["(free)", "(on a b)"])
    assert changed(goal="(and (free) (on a b))") == changed(goal=["(free)", "(on a b)"])


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ({"b": "block", "c": "block"}, r"old init has \(on a base\).*new init="),
        ({"a": "block", "c": "block"}, r"old init has \(weight b\)"),
        ({"a": "block", "b": "block"}, r"old goal has \(= \?x c\).*new goal="),
        (BLOCKS | {"a": "object"}, 'needs "block"'),
    ],
)
def test_kept_parts_are_checked_against_new_objects(objects, message):
    with pytest.raises(InputError, match=message):
        changed(objects=objects)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"objects": "abc"}, "not as str"),
        ({"objects": {"a": 1}}, "1 is not a string"),
        ({"objects": {"a": "blok"}}, 'Did you mean "block"'),
        ({"objects": ["a b"]}, "cannot name an object"),
        ({"objects": ["a", "A"]}, "twice"),
        ({"objects": ["base"]}, "already a constant"),
        ({"init": 3}, "not as int"),
        ({"init": b"(free)"}, "not as bytes"),
        ({"init": {"(free)": False}}, "not as dict"),
        ({"init": [("on", "a", "b")]}, "is not a string"),
        ({"init": ["on a b"]}, "needs brackets"),
        ({"goal": [""]}, "is empty"),
        ({"goal": ["(on a b"]}, "<goal>:1:1: Unbalanced"),
    ],
)
def test_a_bad_part_is_refused_with_the_reason(parts, message):
    with pytest.raises(InputError, match=message):
        changed(**parts)


def test_atoms_are_read_in_any_case_and_spacing():
    atoms = read_atoms(BASE, [" ( ON a\tBase )", "free"])
    assert atoms == [Atom("on", ("a", "base")), Atom("free", ())]


@pytest.mark.parametrize("text", ["(on a z)", "(on a)", "(on a ?x)", "(not (free))", "(= a a)"])
def test_anything_but_a_declared_ground_atom_is_refused(text):
    with pytest.raises(InputError):
        read_atoms(BASE, [text])
