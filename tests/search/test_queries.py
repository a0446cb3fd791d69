"""Reading a search from Python."""

import random

import pytest
from pytest import approx

import envs
import thts
from tests.oracles.maps import at, map_task
from thts.search.policy_graph import DEAD_END, GOAL

BRIDGE = map_task(
    walk=("start", 2, "bridge"),
    cross=("bridge", 1, {"goal": 0.75, "river": 0.25}),
    swim=("bridge", 1, {"goal": 0.5, "river": 0.5}),
)


@pytest.fixture
def queries():
    planner = thts.Planner(BRIDGE, trials=100, forgetting="never", seed=0)
    assert planner.decide(BRIDGE.initial_state).optimal
    return planner.queries


def test_the_bounds_of_a_solved_state_below_the_root_meet(queries):
    bounds = queries.bounds(at(BRIDGE, "bridge"))
    assert bounds.optimistic == bounds.pessimistic == approx((0.75, 0.25, 1, 1))


def test_action_values_are_those_of_the_state_asked_about(queries):
    values = queries.action_values(at(BRIDGE, "bridge"))
    assert [(v.action.name, v.goal_probability) for v in values] == [("cross", 0.75), ("swim", 0.5)]


def test_the_policy_graph_has_what_the_policy_can_reach(queries):
    graph = queries.policy_graph([at(BRIDGE, "bridge")])
    assert graph.actions.tolist() == [BRIDGE.action("cross").index, GOAL, DEAD_END]
    assert (graph.targets.tolist(), graph.probabilities.tolist()) == ([1, 2], [0.75, 0.25])


def test_a_state_that_the_search_has_not_met_is_unknown(queries):
    with pytest.raises(KeyError):
        queries.bounds(BRIDGE.state(["(start)", "(bridge)"]))


@pytest.mark.parametrize("widen", [0, 0.05])
def test_asking_does_not_change_what_the_search_does_next(widen):
    task = envs.load("slippery-blocks:7", widen=widen)

    def decisions(asks):
        planner, state, rng = thts.Planner(task, seed=0), task.initial_state, random.Random(0)
        for _ in range(12):
            decision = planner.decide(state, trials=5)
            yield decision.options, planner.queries.work
            state, _ = task.sample(state, decision.action, rng)
            if asks:
                planner.queries.bounds(state)
                planner.queries.action_values(state)
                planner.queries.policy_graph([task.initial_state, state])

    assert list(decisions(True)) == list(decisions(False))
