"""The files in `stored/` were written by version 0.1.0, and are not to be made again."""

import json
import pickle
from pathlib import Path

import pytest

import thts

STORED = Path(__file__).parent / "stored"
ONE_UP = 20.643913272977258  # the value of a ring of three with c1 alone up


def stored(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("times_stored_again", [0, 1])
def test_a_stored_solution_opens_whole(times_stored_again):
    solution = stored("ring")
    for _ in range(times_stored_again):
        solution = pickle.loads(pickle.dumps(solution))
    state = solution.task.state(["(up c1)"])
    assert solution.to_json() == (STORED / "ring.json").read_text()
    assert (solution.programs, solution.settings.discount) == (7, 0.9)
    assert [solution.value_of(state), *solution.critic([state])] == pytest.approx([ONE_UP] * 2)
    assert list(solution.q_values(state).values()) == pytest.approx(
        [19.57952194567953, ONE_UP, ONE_UP, 18.51119943380296]
    )
    assert str(solution.action(state)) == "(reboot c2)"


def test_a_stored_critic_opens():
    state = stored("ring").task.state(["(up c1)"])
    assert stored("ring-critic")([state]) == pytest.approx([ONE_UP])


def test_a_stored_policy_keeps_out_of_a_dead_end():
    solution = stored("dead-end")
    assert solution.value == pytest.approx(101.980198)
    assert solution.action(solution.task.initial_state).name == "work"


def test_the_json_keeps_its_fields():
    released = json.loads((STORED / "ring.json").read_text())
    solution = thts.solve(stored("ring").task, method="factored", discount=0.9)
    written = json.loads(solution.to_json())
    assert list(written.pop("weights")) == list(released.pop("weights"))
    assert written == pytest.approx(released)
