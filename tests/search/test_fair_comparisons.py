"""An action is not chosen for its luck, for being cut short, or for never having been tried."""

import random

import pytest
from pytest import approx

import thts
from tests import faults
from tests.faults.models import Forbidden, Inventory, RareLoss
from tests.oracles.maps import TablePrior, chain, map_task
from thts.search.adapters import roll_outs
from thts.search.adapters.common_numbers import CommonNumbers
from thts.search.runner import Runner


@pytest.mark.parametrize("bounds", [None, (-1e9, 2)])
def test_a_huge_penalty_hides_no_small_reward(bounds):
    model = Forbidden()
    model.reward_bounds = bounds
    decision = thts.Planner(model, trials=100, seed=0).decide(0)
    assert decision.action == "high"
    assert decision.q_values["high"] == approx(2 + 0.99 * 2 + 0.99**2 * 2)


def test_a_first_large_loss_counts_and_restarts_nothing():
    class Recorded(RareLoss):
        def step(self, state, action, rng):
            following, reward = super().step(state, action, rng)
            rewards.extend([reward] * (action == "risky"))
            return following, reward

    rewards = []
    decision = thts.Planner(Recorded(), trials=20_000, seed=0).decide(0)
    assert min(rewards) == -5000
    assert decision.visits["risky"] == len(rewards)
    assert decision.q_values["risky"] == approx(sum(rewards) / len(rewards))
    assert decision.action == "safe"


def test_a_late_large_reward_makes_unexplored_states_worth_another_look():
    class Corridors:
        def actions(self, state):
            return ["near", "far"] if state == ("hall", 0) else ["go"] * (state[1] < 40)

        def outcomes(self, state, action):
            way = state[0] if action == "go" else action
            prize = {("near", 20): 1e4, ("far", 39): 1e6}.get(state, 0)
            return [(1, (way, state[1] + 1), prize)]

    planner = thts.Planner(Corridors(), discount=0.9, trial_length=0, trials=10_000, seed=0)
    decision = planner.decide(("hall", 0))
    assert (decision.converged, decision.action) == (True, "far")


class Stall:
    """The deadline falls early in the third simulation."""

    calls = 0

    def actions(self, state):
        return ["good", "bad"] if state == 0 else ["go"]

    def step(self, state, action, rng):
        self.calls += 1
        return state + 1, -30 if action == "bad" else -1


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("merge", [False, True])
def test_a_simulation_that_the_deadline_cuts_off_counts_for_nothing(monkeypatch, seed, merge):
    model = Stall()
    planner, run = thts.Planner(model, merge=merge, seed=seed), Runner._run

    def ending_at_the_deadline(planner, jobs):
        status = run(planner, jobs)
        return 0 if model.calls >= 205 else status

    def clock():
        if model.calls < 205:
            return 0.0
        planner._runner._search.meter.pause_at = 0
        return 1e300

    monkeypatch.setattr(roll_outs, "clock", clock)
    monkeypatch.setattr(Runner, "_run", ending_at_the_deadline)
    decision = planner.decide(0, seconds=1000)
    assert decision.action == "good"
    assert max(decision.q_values.values()) < -63


@pytest.mark.parametrize("algorithm", ["auto", "uct-star", "dp-uct", "uct", "max-asnet"])
def test_an_untried_action_is_not_recommended_over_a_searched_one(algorithm):
    moves = {f"take{way}": ("start", 1, f"w{way}x0") for way in range(8)}
    for way in range(8):
        moves |= chain(6, f"w{way}x")
    task = map_task(**moves)
    prior = TablePrior(take5=9) if "asnet" in algorithm else None
    for seed in range(5):
        settings = {"algorithm": algorithm, "heuristic": "zero", "prior": prior, "seed": seed}
        decision = thts.Planner(task, trials=3, **settings).decide(task.initial_state)
        assert decision.visits[decision.action] > 0


FREE_CYCLES = {
    "tie": lambda: faults.load("tie-with-self-loop"),
    "ring": lambda: map_task(
        a=("start", 0, "p1"),
        b=("p1", 0, "p2"),
        c=("p2", 0, "start"),
        go=("p1", 1, "edge"),
        roll=("edge", 1, {"goal": 0.25, "pit": 0.75}),
    ),
    "shuffle": lambda: map_task(
        a=("start", 0, {"start": 0.5, "p1": 0.5}),
        b=("p1", 0, {"start": 0.5, "p1": 0.5}),
        go=("start", 1, "edge"),
        roll=("edge", 1, {"goal": 0.25, "pit": 0.75}),
    ),
}


@pytest.mark.parametrize("algorithm", ["uct-star", "dp-uct", "uct"])
@pytest.mark.parametrize("name", FREE_CYCLES)
def test_a_tree_search_leaves_a_cycle_of_free_actions(name, algorithm):
    task = FREE_CYCLES[name]()
    for seed in range(6):
        planner = thts.Planner(task, algorithm=algorithm, trials=500, seed=seed)
        assert thts.play(planner, seed=seed, step_limit=50).ending != "step limit"


@pytest.mark.parametrize("algorithm", ["uct-star", "dp-uct"])
def test_a_tree_search_still_retries_a_free_action(algorithm):
    task = map_task(
        retry=("start", 0, {"start": 0.5, "goal": 0.5}),
        gamble=("start", 0, {"goal": 0.9, "pit": 0.1}),
    )
    planner = thts.Planner(task, algorithm=algorithm, trials=2000, seed=0)
    assert planner.decide(task.initial_state).action.name == "retry"


@pytest.mark.parametrize("seed", range(2))
def test_the_best_of_many_sampled_actions_is_not_overvalued(seed):
    planner = thts.Planner(Inventory(), merge=True, discount=0.99, trials=100_000, seed=seed)
    decision = planner.decide((0, 0))
    assert decision.q_values[decision.action] == approx(155.09, abs=2)
    assert decision.action in (12, 13)  # they differ by 0.01


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (random.Random.uniform, 3),
        (random.Random.randint, 3),
        (random.Random.gauss, 1),
        (lambda rng, *_: sum(rng.random() for _ in range(10)), 5),
        (lambda rng, *_: rng.getrandbits(64) / 2**63, 1),
    ],
)
def test_common_numbers_repeat_for_a_sample_and_keep_their_distribution(draw, mean):
    numbers = CommonNumbers(1)
    first, again = ([draw(numbers.begin(7, k), 1, 5) for k in range(4096)] for _ in range(2))
    assert first == again
    assert sum(first) / len(first) == approx(mean, abs=0.06)
    assert [draw(numbers.begin(8, k), 1, 5) for k in range(4096)] != first
