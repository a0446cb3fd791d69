"""Probabilistic initial states."""

import json
import pickle
import random
from collections import Counter

import pytest
from pytest import approx

import thts

DOMAIN = """(define (domain bridge) (:predicates (open ?x) (across))
  (:action cross :parameters (?x) :precondition (open ?x) :effect (across)))"""


def bridge(init, objects="a b c"):
    return thts.loads(
        DOMAIN,
        f"""(define (problem p) (:domain bridge) (:objects {objects})
          (:init {init}) (:goal (across)))""",
    )


def starts(task):
    return {" ".join(task.atoms(state)): p for p, state in task.initial_states()}


@pytest.fixture
def task():
    return bridge("(probabilistic 0.2 (open a) 0.7 (open b))")


def test_starts_are_listed_likeliest_first_with_what_is_left_over(task):
    assert list(starts(task).items()) == [("(open b)", 0.7), ("(open a)", 0.2), ("", 0.1)]
    assert task.initial_state == task.state(["(open b)"])


def test_the_likeliest_start_adds_up_the_ways_to_it():
    task = bridge("(probabilistic 0.4 (open a) 0.3 (open b) 0.3 (open b))")
    assert task.atoms(task.initial_state) == ["(open b)"]


def test_a_predicate_that_only_the_start_varies_is_not_static(task):
    assert list(map(str, task.applicable(task.state(["(open a)"])))) == ["(cross a)"]
    assert task.applicable(task.state([])) == []
    with pytest.raises(thts.InputError, match=r"\(open c\) is unreachable"):
        task.state(["(open c)"])


def test_samples_follow_the_probabilities(task):
    rng = random.Random(0)
    drawn = Counter(task.sample_initial(rng) for _ in range(2000))
    assert drawn == approx({state: 2000 * p for p, state in task.initial_states()}, abs=70)


@pytest.mark.parametrize(
    ("init", "draws"),
    [
        ("(open a)", 0),
        ("(probabilistic 1 (open a))", 0),
        ("(open a) (probabilistic 0.5 (open a))", 0),
        ("(probabilistic 0.5 (open a)) (probabilistic 0.5 (open b))", 1),
    ],
)
def test_only_an_uncertain_start_takes_a_draw(init, draws):
    used, fresh = random.Random(1), random.Random(1)
    bridge(init).sample_initial(used)
    assert used.random() == [fresh.random() for _ in range(2)][draws]


def test_too_many_starts_to_list_or_solve_can_still_be_drawn():
    names = [f"o{index}" for index in range(70)]
    draws = [f"(probabilistic {0.6 if i % 2 else 0.4} (open o{i}))" for i in range(70)]
    task = bridge(" ".join(draws), " ".join(names))
    assert set(task.atoms(task.initial_state)) == {f"(open {name})" for name in names[1::2]}
    assert 20 < len(task.atoms(task.sample_initial(random.Random(0)))) < 50
    for refused in (thts.Task.initial_states, thts.solve):
        with pytest.raises(thts.InputError, match=r"65,536.*task\.sample_initial"):
            refused(task)


def test_replace_keeps_the_choices_unless_it_is_given_a_new_init(task):
    assert starts(task.replace(goal="(open a)")) == starts(task)
    assert starts(pickle.loads(pickle.dumps(task))) == starts(task)
    assert starts(task.replace(init=task.initial_state)) == {"(open b)": 1}
    assert starts(task.replace(init="(probabilistic 1/4 (open c))")) == {"": 0.75, "(open c)": 0.25}
    with pytest.raises(thts.InputError, match=r"old init has \(open b\)"):
        task.replace(objects=["a"])


def test_a_state_that_lacks_a_static_atom_of_another_task_is_refused_there(task):
    with pytest.raises(thts.InputError, match=r"\(open a\) is false"):
        bridge("(open a)").applicable(task.state([]))


def test_rounds_start_where_chance_puts_them(task):
    planner = thts.Planner(task, trials=5)
    endings = Counter(thts.play(planner, seed=seed).ending for seed in range(300))
    assert endings == approx({"goal": 270, "dead end": 30}, abs=15)


def test_an_exported_policy_lists_its_starts_and_shares_their_states(task):
    solution = thts.solve(task, forgetting="always")
    assert (solution.goal_probability, solution.value) == approx((0.9, 0.9))
    exported = json.loads(solution.to_json())
    first = [(s["probability"], exported["states"][s["to"]]["action"]) for s in exported["starts"]]
    assert first == [(0.7, "(cross b)"), (0.2, "(cross a)"), (0.1, None)]
    assert solution.to_dot().count("start ->") == 3
    merging = thts.solve(bridge("(open a) (probabilistic 0.5 (across))"))
    assert [node.kind for node in merging.policy()].count("goal") == 1
