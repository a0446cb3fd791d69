import pytest

import envs
import thts
from tests.oracles.maps import chain, map_task


def planner_for(**moves):
    return thts.Planner(map_task(**moves), trials=100, seed=0)


def test_a_round_adds_up_its_costs_and_steps():
    played = thts.play(planner_for(go=("start", 5, "c0"), **chain(2)), seed=0)
    assert (played.ending, played.cost, played.steps, played.goal) == ("goal", 7, 3, True)


@pytest.mark.parametrize(("limit", "ending"), [(0, "step limit"), (2, "step limit"), (3, "goal")])
def test_the_last_step_allowed_may_reach_the_goal(limit, ending):
    played = thts.play(planner_for(go=("start", 1, "c0"), **chain(2)), step_limit=limit)
    assert (played.ending, played.steps) == (ending, limit)


def test_a_round_ends_in_a_proved_dead_end_even_if_actions_remain():
    planner = planner_for(leap=("start", 1, {"goal": 0.25, "pit": 0.75}), pace=("pit", 1, "pit"))
    rounds = [thts.play(planner, seed=seed) for seed in range(400)]
    assert {(played.ending, played.steps) for played in rounds} == {("goal", 1), ("dead end", 1)}
    assert sum(played.goal for played in rounds) == pytest.approx(100, abs=30)


def test_the_environments_draws_do_not_depend_on_the_planner():
    task = map_task(toss=("start", 1, {"goal": 0.1, "start": 0.9}))
    steps = [
        [thts.play(planner, seed=seed).steps for seed in range(10)]
        for planner in (
            thts.Planner(task, seed=1, trials=3),
            thts.Planner(task, seed=2, trials=9, algorithm="uct"),
        )
    ]
    assert steps[0] == steps[1]
    assert len(set(steps[0])) > 3


def test_each_decision_is_reported_with_its_state():
    seen = []
    planner = planner_for(go=("start", 1, "c0"), **chain(1))
    thts.play(planner, on_decision=lambda s, d: seen.append((*s.task.atoms(s), d.action.name)))
    assert seen == [("(start)", "go"), ("(c0)", "leave_c0")]


def test_a_negative_seed_is_refused():
    with pytest.raises(thts.InputError, match="seed"):
        thts.play(planner_for(go=("start", 1, "goal")), seed=-1)


def test_mistaken_arguments_are_refused_as_bad_input():
    task = envs.load("cosanostra:1")
    planner, state = thts.Planner(task, trials=1), task.initial_state
    for mistake, advice in [
        (lambda: thts.play(task), "Planner"),
        (lambda: thts.play(planner, step_limit="5"), "step limit"),
        (lambda: thts.play(planner, step_limit=-1), "step limit"),
        (lambda: thts.estimate(task, state), "list of states"),
        (lambda: task.sample(state, "(load-pizza shop)", 0), "generator"),
        (lambda: thts.solve(task, algorithm="uct"), "no algorithm"),
    ]:
        with pytest.raises(thts.InputError, match=advice):
            mistake()
