"""Exact values where cycles are free, nested or slow to leave."""

import pytest
from pytest import approx

import thts
from tests.oracles.interpreter import World
from tests.oracles.maps import map_task
from tests.oracles.random_domains import random_tangle
from tests.oracles.value_iteration import table_of

ENOUGH = {"seconds": 3}  # so that a sweep that never ends fails rather than hangs


def check(task, **settings):
    world = World(task.problem)
    table = table_of(world)
    solution = thts.solve(task, **ENOUGH, **settings)
    assert solution.optimal
    found = solution.goal_probability, solution.value, solution.steps
    assert found == approx(tuple(table.lexicographic()[0][world.initial]), rel=1e-6, abs=1e-7)
    solution = thts.solve(task, dead_end_penalty=50, **ENOUGH, **settings)
    assert solution.optimal
    assert solution.value == approx(table.with_penalty(50)[0][world.initial], rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("seed", range(160))
def test_tangles_equal_value_iteration(seed):
    check(map_task(**random_tangle(seed)), heuristic=["zero", "h-max"][seed % 2])


def test_a_free_step_back_is_not_mistaken_for_a_saving_while_values_converge():
    check(
        map_task(
            enter=("start", 0, "table"),
            leave=("table", 0, "start"),
            gamble=("table", 3, {"goal": "3/4", "pit": "1/4"}),
            play=("table", 3, {"goal": "1/2", "start": "1/2"}),
        )
    )


def test_thirteen_places_of_nested_cycles_are_solved():
    check(map_task(**random_tangle(479)), heuristic="zero")


@pytest.mark.parametrize("seed", [710, 808])
def test_a_tie_in_cost_is_broken_by_the_steps_that_values_converge_to(seed):
    check(map_task(**random_tangle(seed)), heuristic="zero", forgetting="never")


def walk(length):
    """A fair walk with a wall behind "start". It takes length * (length + 1) steps."""
    places = ["start", *(f"p{index}" for index in range(1, length)), "goal"]
    return {
        f"step{i}": (places[i], 1, {places[i + 1]: "1/2", places[max(i - 1, 0)]: "1/2"})
        for i in range(length)
    }


@pytest.mark.parametrize("length", [4, 12, 30])
def test_a_random_walk_takes_its_known_time(length):
    solution = thts.solve(map_task(**walk(length)), **ENOUGH)
    assert solution.optimal
    assert (solution.goal_probability, solution.value) == approx((1, length * (length + 1)))


@pytest.mark.parametrize("odds", [100, 10_000, 100_000])
def test_a_slow_sure_way_beats_a_dearer_sure_way(odds):
    task = map_task(
        out=("start", 1, "far"),
        back=("far", 1, {"start": f"{odds - 1}/{odds}", "goal": f"1/{odds}"}),
        pay=("start", 10 * odds, "goal"),
    )
    solution = thts.solve(task, **ENOUGH)
    assert solution.optimal
    assert (solution.goal_probability, solution.value) == approx((1, 2 * odds))


@pytest.mark.parametrize("odds", [100, 10_000, 100_000])
def test_a_slow_sure_cycle_ahead_beats_a_dearer_sure_way(odds):
    task = map_task(
        enter=("start", 0, "near"),
        out=("near", 1, "far"),
        back=("far", 1, {"near": f"{odds - 1}/{odds}", "goal": f"1/{odds}"}),
        pay=("start", 10 * odds, "goal"),
    )
    solution = thts.solve(task, **ENOUGH)
    assert solution.optimal
    assert (solution.goal_probability, solution.value) == approx((1, 2 * odds))
