import json
from functools import cache

import numpy as np
import pytest
from pytest import approx

import thts
from tests.oracles.random_domains import random_case
from tests.oracles.value_iteration import Table, table_of

BLOCKS = [range(first, first + 100) for first in range(0, 2000, 100)]
PENALTIES = [500, 12, 3, 5000, 2.5]
HEURISTICS = ["h-max"] * 5 + ["lm-cut", "zero"]
ENOUGH = {"seconds": 5}  # a thousandfold, so that a search that never ends fails rather than hangs


@cache
def solved(seed):
    text, world = random_case(seed)
    return thts.loads(text), world, table_of(world)


def close(expected):
    return approx(expected, rel=1e-6, abs=1e-7)


def check_against_value_iteration(seed):
    task, world, table = solved.__wrapped__(seed)
    penalty = PENALTIES[seed % len(PENALTIES)]
    best, capped = table.lexicographic()[0], table.with_penalty(penalty)[0]
    for forgetting in ("always", "never"):
        settings = {"forgetting": forgetting, "heuristic": HEURISTICS[seed % len(HEURISTICS)]}
        solution = thts.solve(task, **ENOUGH, **settings)
        found = solution.goal_probability, solution.value, solution.steps
        assert solution.optimal, (seed, settings)
        assert found == close(tuple(best[world.initial])), (seed, settings)
        solution = thts.solve(task, dead_end_penalty=penalty, **ENOUGH, **settings)
        assert solution.optimal, (seed, penalty, settings)
        assert solution.value == close(capped[world.initial]), (seed, penalty, settings)


@pytest.mark.parametrize("seeds", BLOCKS, ids=str)
def test_solutions_equal_value_iteration_under_both_objectives(seeds):
    for seed in seeds:
        check_against_value_iteration(seed)


def test_the_random_problems_are_not_trivial():
    cases = map(solved, range(200))
    values = [table.lexicographic()[0][world.initial] for _, world, table in cases]
    assert sum(0.001 < value.goal_probability < 0.999 for value in values) > 50
    assert sum(value.goal_probability > 0.999 for value in values) > 30
    assert sum(value.goal_probability == 0 for value in values) > 10
    assert sum(value.steps > 3 for value in values) > 50


@pytest.mark.parametrize("seed", range(200))
def test_bounds_after_a_few_trials_contain_the_true_values(seed):
    task, world, table = solved(seed)
    best = table.lexicographic()[0][world.initial]
    capped = table.with_penalty(50)[0][world.initial]
    for trials in (0, 1, 2, 4, 9):
        solution = thts.solve(task, trials=trials)
        low, high = solution.goal_probability_bounds
        assert low - 1e-7 <= best.goal_probability <= high + 1e-7
        low, high = solution.value_bounds
        assert low - 1e-6 * (1 + low) <= best.cost <= high + 1e-6 * (1 + high)
        low, high = thts.solve(task, trials=trials, dead_end_penalty=50).value_bounds
        assert low - 1e-5 <= capped <= high + 1e-5


def followed(world, nodes, starts):
    """The chain that an exported policy makes, using the interpreter's dynamics alone."""
    fluents = {atom for node in nodes for atom in node["atoms"]}
    order, moves = list(starts), {}
    for state, index in order:
        node = nodes[index]
        assert set(node["atoms"]) <= state
        assert (node["kind"] == "goal") == world.is_goal(state)
        outcomes = {}
        for (after, cost), p in (
            world.moves(state)[node["action"]].items() if node["action"] else ()
        ):
            fitting = [
                s["to"] for s in node["transitions"] if set(nodes[s["to"]]["atoms"]) <= after
            ]
            to = min(fitting, key=lambda to: len(after & fluents - set(nodes[to]["atoms"])))
            outcomes[(after, to), cost] = p
            if (after, to) not in order:
                order.append((after, to))
        moves[state, index] = {node["action"]: outcomes} if outcomes else {}
    return Table(order, moves.get, lambda pair: world.is_goal(pair[0]))


@pytest.mark.parametrize("seed", range(200))
def test_following_the_exported_policy_gives_the_reported_value(seed):
    task, world, _ = solved(seed)
    for budget in ({"trials": 2}, ENOUGH):
        exported = json.loads(thts.solve(task, forgetting="never", **budget).to_json())
        chain = followed(world, exported["states"], [(world.initial, 0)])
        actual = chain.lexicographic()[0][world.initial, 0]
        if exported["optimal"]:
            reported = exported["goal_probability"], exported["value"], exported["steps"]
            assert reported == close(tuple(actual))
        else:
            assert exported["goal_probability"] <= actual.goal_probability + 1e-9


@pytest.mark.parametrize("seed", range(200))
def test_following_the_solutions_actions_gives_the_reported_value(seed):
    task, world, table = solved(seed)
    solution = thts.solve(task, forgetting="always", **ENOUGH)

    def chosen(state):
        action = solution.action(task.state(state))
        return {action: world.moves(state)[str(action)]} if action else {}

    actual = Table(table.states, chosen, world.is_goal).lexicographic()[0]
    for state, best in table.lexicographic()[0].items():
        assert tuple(actual[state]) == close(tuple(best))


@pytest.mark.parametrize("seed", range(120))
def test_an_uncertain_start_is_solved_in_expectation_and_the_policy_covers_it(seed):
    text, world = random_case(seed, uncertain=True)
    task, table, starts = thts.loads(text), table_of(world), world.starts()

    def expected(values):
        return sum(float(p) * np.array(values[state]) for state, p in starts.items()).tolist()

    best = expected(table.lexicographic()[0])
    for forgetting in ("always", "never"):
        settings = {"forgetting": forgetting, "heuristic": HEURISTICS[seed % len(HEURISTICS)]}
        capped = thts.solve(task, dead_end_penalty=12, **ENOUGH, **settings)
        assert capped.value == close(expected(table.with_penalty(12)[0]))
        solution = thts.solve(task, **ENOUGH, **settings)
        assert solution.optimal
        assert [solution.goal_probability, solution.value, solution.steps] == close(best)

    exported = json.loads(solution.to_json())
    roots = {
        frozenset(task.atoms(state)): start["to"]
        for (_, state), start in zip(task.initial_states(), exported["starts"], strict=True)
    }
    actual = followed(world, exported["states"], roots.items()).lexicographic()[0]
    assert expected({state: actual[state, root] for state, root in roots.items()}) == close(best)

    hasty = thts.solve(task, trials=2)
    assert hasty.counts["trials"] <= 2
    assert hasty.goal_probability_bounds[0] - 1e-7 <= best[0]
    assert best[0] <= hasty.goal_probability_bounds[1] + 1e-7


def test_an_exact_tie_with_giving_up_is_settled():
    check_against_value_iteration(4332)
