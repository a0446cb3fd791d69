import csv
import json
import re
from pathlib import Path

import pytest
from pytest import approx

import thts
from tests.oracles.maps import at, chain, map_task

FIXTURES = Path(__file__).parents[1] / "fixtures"
STATED = {
    path.stem: float(match[1])
    for path in sorted(FIXTURES.glob("*.pddl"))
    if (match := re.match(r"; unit costs, penalty 500: value (\d+(\.\d+)?)", path.read_text()))
}

pytestmark = pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")


@pytest.mark.parametrize("forgetting", ["always", "never"])
@pytest.mark.parametrize("name", STATED)
def test_a_fixture_has_the_value_in_its_first_line(name, forgetting):
    task = thts.load(FIXTURES / f"{name}.pddl", unit_costs=True)
    solution = thts.solve(task, dead_end_penalty=500, forgetting=forgetting)
    assert solution.optimal
    assert solution.value == approx(STATED[name])


def test_neither_a_free_cycle_nor_a_dear_crossing_stops_the_solver():
    solution = thts.solve(thts.load(FIXTURES / "free-cycle.pddl"))
    assert (solution.value, solution.goal_probability, solution.optimal) == approx((1400, 1, True))


def test_the_planner_leaves_the_free_cycle_in_every_round():
    task = thts.load(FIXTURES / "free-cycle.pddl")
    rounds = [thts.play(thts.Planner(task, trials=100, seed=n), seed=n) for n in range(100)]
    assert all(result.goal for result in rounds)
    assert sum(result.cost for result in rounds) / 100 == approx(1400, rel=0.2)


def test_every_reference_value_is_proved(benchmarks):
    with (benchmarks / "reference.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert rows
    for row in rows:
        files = [benchmarks / row[key] for key in ("domain", "problem") if row[key]]
        task = thts.load(*files, problem=row["name"] or None, unit_costs=True)
        solution = thts.solve(task, dead_end_penalty=500)
        assert solution.optimal, row
        assert solution.value == approx(float(row["value"]), abs=1e-4), row
        if row["goal_probability"]:
            assert solution.goal_probability == approx(float(row["goal_probability"]), abs=1e-4)


def test_zenotravel_arrives_although_most_actions_are_free(benchmarks):
    folder = benchmarks / "ippc2008/zenotravel"
    solution = thts.solve(thts.load(folder / "domain.pddl", *folder.glob("p01-*.pddl")))
    assert solution.optimal
    assert (solution.goal_probability, solution.value, solution.steps) == approx((1, 500, 60))


@pytest.mark.parametrize("limit", [{"memory": 1}, {"trials": 50}, {"seconds": 0}], ids=str)
def test_a_limit_gives_bounds_around_the_optimum(benchmarks, limit):
    folder = benchmarks / "ippc2008/ex-blocksworld"
    task = thts.load(folder / "domain.pddl", folder / "p08-n8-N10-s8.pddl", unit_costs=True)
    solution = thts.solve(task, dead_end_penalty=500, **limit)
    assert not solution.optimal
    assert solution.value_bounds[0] <= 282.16672 <= solution.value_bounds[1] == solution.value
    assert solution.action(task.initial_state) in task.applicable(task.initial_state)
    assert json.loads(solution.to_json())["optimal"] is False


def test_only_a_stated_penalty_gives_up_a_dear_goal():
    task = map_task(
        safe=("start", 10**9, "goal"), risky=("start", 1, {"goal": 0.999, "pit": 0.001})
    )
    assert thts.solve(task).action(task.initial_state).name == "safe"
    assert thts.solve(task, dead_end_penalty=500).value == approx(1.5)


def test_a_slim_chance_is_still_taken():
    task = map_task(leap=("start", 1, {"goal": "1/1000000000000", "pit": "1/2"}))
    solution = thts.solve(task)
    assert solution.goal_probability == approx(1e-12, rel=1e-6, abs=0)


def test_the_fewest_steps_break_a_tie_in_cost():
    task = map_task(around=("start", 2, "c0"), through=("start", 2, "goal"), **chain(3, cost=0))
    solution = thts.solve(task)
    assert (solution.action(task.initial_state).name, solution.steps) == ("through", 1)


def test_the_fewest_steps_break_a_tie_in_costs_that_float32_rounds_up():
    task = map_task(
        around=("start", 0, "c0"),
        pay=("c0", 0.1, "c1"),
        walk=("c1", 0, "c2"),
        arrive=("c2", 0, "goal"),
        through=("start", 0, "d0"),
        last=("d0", 0.1, "goal"),
    )
    assert thts.solve(task).steps == 2


def test_a_solution_answers_for_states_that_its_policy_never_meets():
    task = map_task(
        direct=("start", 1, "goal"),
        stray=("start", 9, "side"),
        dear=("side", 5, "goal"),
        back=("side", 1, "start"),
    )
    solution = thts.solve(task)
    assert solution.action(at(task, "side")).name == "back"
    assert solution.action(at(task, "goal")) is None
    assert [node.action for node in solution.policy()] == ["(direct)", None]


def test_the_graphviz_export_has_an_arrow_for_each_transition():
    dot = thts.solve(map_task(leap=("start", 1, {"goal": 0.75, "pit": 0.25}))).to_dot()
    assert dot.startswith("digraph")
    assert sorted(re.findall(r'0 -> \d \[label="(.*?)"', dot)) == ["0.25", "0.75"]


@pytest.mark.parametrize(
    "settings",
    [{"heuristic": "h-add"}, {"heuristic": "hmax"}, {"algorithm": "uct"}, {"seconds": -1}],
    ids=str,
)
def test_settings_that_can_prove_nothing_are_refused(settings):
    with pytest.raises(thts.InputError):
        thts.solve(map_task(go=("start", 1, "goal")), **settings)
