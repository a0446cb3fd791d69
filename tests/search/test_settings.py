import math

import pytest

import thts
from tests.oracles.maps import TablePrior, map_task

TASK = map_task(toss=("start", 1, {"goal": 0.5, "start": 0.5}))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"algorithm": "uct*"}, "uct-star"),
        ({"secnods": 1}, '"seconds"'),
        ({"seconds": -1}, "seconds"),
        ({"seconds": math.nan}, "seconds"),
        ({"trials": 1.5}, "trials"),
        ({"trials": 10**30}, "trials"),
        ({"seed": -1}, "seed"),
        ({"seed": "one"}, "seed"),
        ({"memory": 0}, "memory"),
        ({"dead_end_penalty": 0}, "dead_end_penalty"),
        ({"heuristic": "hff"}, "h-ff"),
        ({"backup": "average"}, "backup"),
        ({"merge": False}, "merge"),
        ({"action_selection": "ucb1"}, "dead_end_penalty"),
        ({"algorithm": "uct", "trial_length": 0}, "trial_length"),
        ({"algorithm": "uct", "outcome_selection": "unsolved"}, "unsolved"),
        ({"nature": "hostile"}, "nature"),
        ({"algorithm": "uct-star", "other_share": 0.5}, "other_share"),
        ({"algorithm": "policy"}, "prior"),
        ({"algorithm": "ranked-asnet"}, "prior"),
        ({"algorithm": "uct", "other_simulation": "max-asnet", "other_share": 0.5}, "prior"),
        ({"prior": "network.safetensors"}, "prior"),
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(settings, named):
    with pytest.raises(thts.InputError, match=named):
        thts.Planner(TASK, **settings)


def test_a_bad_call_is_refused_and_leaves_the_planner_usable():
    planner = thts.Planner(TASK)
    for budget in ({"seconds": -1}, {"trials": -1}):
        with pytest.raises(thts.InputError):
            planner.decide(TASK.initial_state, **budget)
    with pytest.raises(thts.InputError):
        planner.decide(["(start)"])
    assert planner.decide(TASK.initial_state).action.name == "toss"


@pytest.mark.parametrize("algorithm", ["uct", "dp-uct", "uct-star", "ranked-asnet", "max-asnet"])
def test_published_presets_default_to_the_published_settings(algorithm):
    settings = thts.Planner(TASK, algorithm=algorithm, prior=TablePrior()).settings
    assert (settings.dead_end_penalty, settings.seconds, settings.trials) == (500, 10, 10_000)
    assert (settings.heuristic, settings.exploration, settings.merge) == ("h-add", 2**0.5, False)


def test_a_budget_given_to_decide_holds_for_that_decision_only():
    planner = thts.Planner(TASK, algorithm="uct", trials=7)
    assert planner.settings.seconds is None
    assert planner.decide(TASK.initial_state, trials=20).trials == 20
    assert planner.decide(TASK.initial_state).trials == 7


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_a_planner_without_a_network_takes_the_devices_that_it_is_already_on(device):
    assert thts.Planner(TASK, device=device, trials=1000).decide(TASK.initial_state).converged
